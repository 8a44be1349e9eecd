#include "opweave/routines/long_fourier.h"

#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

#include "opweave/base/convert.h"

namespace opweave::routines {
namespace {

using namespace runtime;

/// Unlike the operator, it calls no library to recover infinities.
template <class C>
std::complex<C> ComplexProduct(std::complex<C> a, std::complex<double> b) {
  return {static_cast<C>(a.real() * b.real() - a.imag() * b.imag()),
          static_cast<C>(a.real() * b.imag() + a.imag() * b.real())};
}

/// The powers of a root of unity, each as the product of two from short tables.
class RootsOfUnity {
 public:
  RootsOfUnity(const ops::Context& context, int64_t order, bool inverse)
      : low_bits_(static_cast<int>(std::bit_width(static_cast<uint64_t>(order)) / 2)),
        low_count_(int64_t{1} << low_bits_),
        table_(context.Scratch<std::complex<double>>(low_count_ + (order >> low_bits_) + 1)) {
    const double angle = (inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(order);
    const auto root = [&](int64_t power) { return std::polar(1.0, angle * static_cast<double>(power)); };
    for (int64_t low = 0; low < low_count_; ++low) table_[low] = root(low);
    for (int64_t high = 0; high <= order >> low_bits_; ++high)
      table_[low_count_ + high] = root(high << low_bits_);
  }

  /// For a power below the order.
  std::complex<double> operator()(int64_t power) const {
    return ComplexProduct(table_[power & (low_count_ - 1)], table_[low_count_ + (power >> low_bits_)]);
  }

 private:
  int low_bits_;
  int64_t low_count_;
  ops::Context::Memory<std::complex<double>> table_;
};

/// Transforms dense complex lines of the computed type C.
template <class C>
class LongTransformer {
 public:
  using Complex = std::complex<C>;

  explicit LongTransformer(const ops::Context& context) : context_(context) {}

  /// May overwrite the source.
  void Transform(Complex* source, Complex* target, int64_t length, bool inverse) const {
    auto rows = static_cast<int64_t>(std::sqrt(static_cast<double>(length)));
    while (length % rows != 0) --rows;
    if (rows == 1) return TransformByConvolution(source, target, length, inverse);
    TransformAsMatrix(source, target, rows, length / rows, inverse);
  }

  template <class Visit>
  void ForEach(int64_t count, const Visit& visit) const {
    context_.TeamFor(4 * count, kElementTypeOf<C>).ForRanges(count, [&](int64_t begin, int64_t end) {
      for (int64_t at = begin; at < end; ++at) visit(at);
    });
  }

 private:
  /// Cooley and Tukey's algorithm: the columns, a twiddle factor, and then the rows, which end up transposed.
  void TransformAsMatrix(Complex* source, Complex* target, int64_t rows, int64_t columns,
                         bool inverse) const {
    const auto transform = [&](int64_t lines, int64_t length, Complex* from, Complex* to, bool is_down) {
      const int64_t dims[] = {1, lines, length, 2};
      const int64_t down[] = {0, 2, 2 * lines, 1};
      const int64_t along[] = {0, 2 * length, 2, 1};
      TransformLines(context_, {length, inverse},
                     {from, dims, is_down ? down : along, 4, kElementTypeOf<C>, Device::kCpu},
                     {to, dims, down, 4, kElementTypeOf<C>, Device::kCpu});
    };
    transform(columns, rows, source, source, true);
    const RootsOfUnity twiddle(context_, rows * columns, inverse);
    // The first row and column have factors of 1, which would make NaNs of an infinity.
    context_.TeamFor(4 * rows * columns, kElementTypeOf<C>).ForRanges(rows, [&](int64_t begin, int64_t end) {
      for (int64_t row = std::max<int64_t>(begin, 1); row < end; ++row) {
        context_.CheckStop();
        Complex* line = source + row * columns;
        for (int64_t column = 1; column < columns; ++column)
          line[column] = ComplexProduct(line[column], twiddle(row * column));
      }
    });
    transform(rows, columns, source, target, false);
  }

  /// Bluestein's algorithm, for a prime length: a convolution with a chirp, which may have any greater
  /// length.
  void TransformByConvolution(const Complex* source, Complex* target, int64_t length, bool inverse) const {
    const auto padded = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length - 1)));
    const auto memory = context_.Scratch<Complex>(3 * padded);
    Complex* const work = memory.data();
    Complex* const filter = work + padded;
    Complex* const spectrum = filter + padded;
    const RootsOfUnity roots(context_, 2 * length, inverse);
    const auto chirp = [&](int64_t at) {
      return roots(static_cast<int64_t>(__int128_t{at} * at % (2 * length)));
    };
    // The filter is scaled first, so that no sum grows beyond the results.
    ForEach(padded, [&](int64_t at) {
      const int64_t distance = std::min(at, padded - at);
      work[at] =
          distance < length ? Complex(std::conj(chirp(distance)) / static_cast<double>(padded)) : Complex();
    });
    Transform(work, filter, padded, false);
    ForEach(padded,
            [&](int64_t at) { work[at] = at < length ? ComplexProduct(source[at], chirp(at)) : Complex(); });
    Transform(work, spectrum, padded, false);
    ForEach(padded, [&](int64_t at) { spectrum[at] = ComplexProduct(spectrum[at], filter[at]); });
    // Read backward, a forward transform is an unscaled inverse.
    Transform(spectrum, work, padded, false);
    const double scale = inverse ? 1 / static_cast<double>(length) : 1;
    ForEach(length, [&](int64_t at) {
      target[at] = ComplexProduct(work[(padded - at) & (padded - 1)], chirp(at) * scale);
    });
  }

  const ops::Context& context_;
};

template <class T>
void TransformEachLongLine(const ops::Context& context, const FourierTransform& transform,
                           const TensorView& source, const TensorView& target) {
  using C = scalar::Computed<T>;
  const int64_t length = transform.length;
  const auto* window = static_cast<const T*>(transform.window);
  const bool is_from_real = source.dims[3] == 1;
  const bool is_to_real = target.dims[3] == 1;
  const LongTransformer<C> transformer(context);
  const auto samples = context.Scratch<std::complex<C>>(length);
  const auto results = context.Scratch<std::complex<C>>(length);
  for (int64_t line = 0; line < target.dims[0] * target.dims[1]; ++line) {
    const auto start_in = [&](const TensorView& view) {
      return view.as<T>() + line / target.dims[1] * view.strides[0] + line % target.dims[1] * view.strides[1];
    };
    const T* from = start_in(source);
    T* to = start_in(target);
    transformer.ForEach(length, [&](int64_t at) {
      // A one-sided spectrum goes on as the conjugate of its mirror image.
      const int64_t place = is_to_real ? std::min(at, length - at) : at;
      samples[at] = 0;
      if (place >= source.dims[2]) return;
      const T* parts = from + place * source.strides[2];
      const bool is_real = is_from_real || (is_to_real && (at == 0 || 2 * at == length));
      const C imaginary = is_real ? 0 : scalar::Widened(parts[1]);
      samples[at] = {scalar::Widened(parts[0]), place == at ? imaginary : -imaginary};
      if (window != nullptr) samples[at] *= scalar::Widened(window[at]);
    });
    transformer.Transform(samples.data(), results.data(), length, transform.inverse);
    transformer.ForEach(target.dims[2], [&](int64_t at) {
      T* parts = to + at * target.strides[2];
      const bool is_mirrored = is_from_real && 2 * at > length;
      const std::complex<C> result = is_mirrored ? std::conj(results[length - at]) : results[at];
      parts[0] = scalar::Convert<T>(result.real());
      const bool is_real = is_from_real && (at == 0 || 2 * at == length);
      if (!is_to_real) parts[1] = scalar::Convert<T>(is_real ? C{0} : result.imag());
    });
  }
}

}  // namespace

bool IsLongLine(int64_t length) {
  int64_t rest = length;
  for (const int64_t quick_factor : {2, 3, 5}) {
    while (rest % quick_factor == 0) rest /= quick_factor;
  }
  return length > (rest == 1 ? 1 << 21 : 1 << 19);
}

void TransformLongLines(const ops::Context& context, const FourierTransform& transform,
                        const TensorView& source, const TensorView& target) {
  VisitElementType(target.element_type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::floating_point<T> || kIsHalf<T>)
      TransformEachLongLine<T>(context, transform, source, target);
  });
}

}  // namespace opweave::routines
