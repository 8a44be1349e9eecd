#include "opweave/routines/fourier.h"

#include <algorithm>
#include <array>
#include <bit>

#include "opweave/base/convert.h"
#include "opweave/memory/memory_budget.h"
#include "opweave/routines/long_fourier.h"

#define POCKETFFT_NO_MULTITHREADING
#include <pocketfft_hdronly.h>

namespace opweave::routines {
namespace {

using runtime::TensorView;

/// pocketfft's plans take vectors, with a line in each lane. Its public functions would plan again for each
/// call, and compile a scalar copy of every butterfly.
template <class C>
struct Lanes {
  using Vector [[gnu::vector_size(16)]] = C;
  static constexpr int64_t kCount = sizeof(Vector) / sizeof(C);
};

/// As many lines as there are lanes. After the last line, that one repeats.
template <class T>
class LineGroup {
 public:
  using C = scalar::Computed<T>;
  using Vector = typename Lanes<C>::Vector;

  LineGroup(const TensorView& view, int64_t group) : stride_(view.strides[2]) {
    for (int64_t lane = 0; lane < Lanes<C>::kCount; ++lane) {
      const int64_t line = std::min(group * Lanes<C>::kCount + lane, view.dims[0] * view.dims[1] - 1);
      offsets_[lane] = line / view.dims[1] * view.strides[0] + line % view.dims[1] * view.strides[1];
    }
    data_ = view.as<T>();
  }

  Vector Load(int64_t sample, int64_t part) const {
    Vector values{};
    for (int64_t lane = 0; lane < Lanes<C>::kCount; ++lane) {
      values[lane] = scalar::Widened(data_[offsets_[lane] + sample * stride_ + part]);
    }
    return values;
  }

  void Store(Vector values, int64_t sample, int64_t part) const {
    for (int64_t lane = 0; lane < Lanes<C>::kCount; ++lane) {
      data_[offsets_[lane] + sample * stride_ + part] = scalar::Convert<T>(C{values[lane]});
    }
  }

 private:
  T* data_;
  int64_t stride_;
  std::array<int64_t, Lanes<C>::kCount> offsets_;
};

/// The steps of each kind of transform. A real plan keeps a spectrum in FFTPACK's order, which leaves out the
/// imaginary parts that are 0: r0, r1, i1, r2, i2 and so on, `length` numbers in all.
template <class T>
class LineTransformer {
 public:
  LineTransformer(const ops::Context& context, const FourierTransform& transform, const TensorView& source,
                  const TensorView& target)
      : context_(context),
        source_(source),
        target_(target),
        window_(static_cast<const T*>(transform.window)),
        length_(transform.length),
        inverse_(transform.inverse),
        scale_(static_cast<C>(inverse_ ? 1.0 / static_cast<double>(length_) : 1.0)) {}

  void Run() const {
    const int64_t lines = target_.dims[0] * target_.dims[1];
    const int64_t groups = runtime::DivideUp(lines, Lanes<C>::kCount);
    const int64_t levels = std::bit_width(static_cast<uint64_t>(length_));
    const runtime::Team team = context_.TeamFor(lines * length_ * levels / 4, runtime::kElementTypeOf<C>);
    // pocketfft allocates for itself: in Bluestein's algorithm, two arrays of over twice the length.
    runtime::MemoryBudget::Charge charge;
    charge.Add(static_cast<uint64_t>(length_) * 5 * sizeof(Complex) * std::min(team.threads(), groups));

    const auto for_groups = [&](int64_t vectors, const auto& body) {
      team.ForRanges(groups, [&](int64_t begin, int64_t end) {
        const auto buffer = context_.Scratch<Vector>(vectors);
        for (int64_t group = begin; group < end; ++group) {
          context_.CheckStop();
          body(LineGroup<T>(source_, group), buffer.data(), LineGroup<T>(target_, group));
        }
      });
    };
    if (source_.dims[3] == 2 && target_.dims[3] == 2) {
      const pocketfft::detail::pocketfft_c<C> plan(length_);
      return for_groups(2 * length_, [&](const auto& from, Vector* buffer, const auto& to) {
        LoadSamples(from, 2, buffer);
        plan.exec(reinterpret_cast<Complex*>(buffer), scale_, !inverse_);
        StoreSamples(buffer, 2, to);
      });
    }
    const pocketfft::detail::pocketfft_r<C> plan(length_);
    const bool is_to_real = target_.dims[3] == 1;
    for_groups(length_, [&](const auto& from, Vector* buffer, const auto& to) {
      is_to_real ? LoadSpectrum(from, buffer) : LoadSamples(from, 1, buffer);
      plan.exec(buffer, scale_, !is_to_real);
      is_to_real ? StoreSamples(buffer, 1, to) : StoreSpectrum(buffer, to);
    });
  }

 private:
  using C = scalar::Computed<T>;
  using Vector = typename Lanes<C>::Vector;
  using Complex = pocketfft::detail::cmplx<Vector>;

  void LoadSamples(const LineGroup<T>& from, int64_t parts, Vector* buffer) const {
    const int64_t count = std::min(length_, source_.dims[2]);
    for (int64_t sample = 0; sample < count; ++sample) {
      const C weight = window_ != nullptr ? scalar::Widened(window_[sample]) : 1;
      for (int64_t part = 0; part < parts; ++part) {
        buffer[sample * parts + part] = from.Load(sample, part) * weight;
      }
    }
    std::fill(buffer + count * parts, buffer + length_ * parts, Vector{});
  }

  void StoreSamples(const Vector* buffer, int64_t parts, const LineGroup<T>& to) const {
    for (int64_t sample = 0; sample < target_.dims[2]; ++sample) {
      for (int64_t part = 0; part < parts; ++part) to.Store(buffer[sample * parts + part], sample, part);
    }
  }

  void LoadSpectrum(const LineGroup<T>& from, Vector* buffer) const {
    for (int64_t place = 0; place < length_; ++place) {
      const int64_t bin = (place + 1) / 2;
      buffer[place] = bin < source_.dims[2] ? from.Load(bin, place > 0 && place % 2 == 0 ? 1 : 0) : Vector{};
    }
  }

  /// The upper half mirrors the lower as its conjugate, and the inverse of a real line is a conjugate too.
  void StoreSpectrum(const Vector* buffer, const LineGroup<T>& to) const {
    for (int64_t bin = 0; bin < target_.dims[2]; ++bin) {
      const int64_t lower = std::min(bin, length_ - bin);
      const Vector imaginary = lower > 0 && 2 * lower < length_ ? buffer[2 * lower] : Vector{};
      to.Store(buffer[std::max<int64_t>(2 * lower - 1, 0)], bin, 0);
      to.Store((lower != bin) != inverse_ ? Vector{} - imaginary : imaginary, bin, 1);
    }
  }

  const ops::Context& context_;
  const TensorView& source_;
  const TensorView& target_;
  const T* window_;
  int64_t length_;
  bool inverse_;
  C scale_;
};

}  // namespace

void TransformLines(const ops::Context& context, const FourierTransform& transform, const TensorView& source,
                    const TensorView& target) {
  if (target.size() == 0) return;
  if (IsLongLine(transform.length)) return TransformLongLines(context, transform, source, target);
  runtime::VisitElementType(target.element_type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::floating_point<T> || runtime::kIsHalf<T>) {
      LineTransformer<T>(context, transform, source, target).Run();
    }
  });
}

}  // namespace opweave::routines
