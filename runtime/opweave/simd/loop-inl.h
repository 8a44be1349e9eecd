// The one loop: turns a formula into a runtime::Loop for the current instruction set.
#if defined(OPWEAVE_SIMD_LOOP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_LOOP_INL_H
#undef OPWEAVE_SIMD_LOOP_INL_H
#else
#define OPWEAVE_SIMD_LOOP_INL_H
#endif

#include "opweave/simd/targets.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <utility>

#include "opweave/base/operator_row.h"
#include "opweave/simd/special-inl.h"

#define OPWEAVE_FORMULA HWY_INLINE

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

inline constexpr bool kIsBaseline = HWY_TARGET == HWY_STATIC_TARGET;  // NOLINT(misc-redundant-expression)

/// Few processors have no more than SSSE3, so its loops are neither unrolled nor specialised.
inline constexpr bool kFavoursShortCode = HWY_TARGET == HWY_SSSE3;  // NOLINT(misc-redundant-expression)

using runtime::AttributeValue;
using runtime::Loop;

template <class... T>
struct Inputs {};

template <class... T>
struct Outputs {};

/// What a formula with several outputs returns. Unlike std::tuple, it is compiled for the target.
template <class First, class... Rest>
struct Results {
  First first;
  Results<Rest...> rest;
};

template <class First>
struct Results<First> {
  First first;
};

template <class First, class... Rest>
HWY_INLINE Results<First, Rest...> Several(First first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return {first};
  } else {
    return {first, Several(rest...)};
  }
}

namespace detail {

template <size_t kIndex, class Value>
HWY_INLINE auto ResultAt(const Value& value) {
  if constexpr (Vector<Value>) {
    return value;
  } else if constexpr (kIndex == 0) {
    return value.first;
  } else {
    return ResultAt<kIndex - 1>(value.rest);
  }
}

/// The widest type that a formula casts to on its way.
template <class Formula>
constexpr size_t CastBytes() {
  if constexpr (requires { Formula::kCastBytes; }) return Formula::kCastBytes;
  return 1;
}

template <class Formula>
HWY_INLINE Formula WithAttributes(const AttributeValue* attributes) {
  if constexpr (requires { Formula::From(attributes); }) return Formula::From(attributes);
  return {};
}

template <class Rest, class Terms, size_t... kTerm>
struct WithInvariants {
  template <class... V>
  HWY_INLINE auto operator()(V... inputs) const {
    return rest(inputs..., ResultAt<kTerm>(terms)...);
  }

  Rest rest;
  Terms terms;
};

/// A loop's step is kUnroll vectors of kLanes elements, where the widest value fills a vector.
template <size_t kCastBytes, class... Operands>
struct Geometry {
  using Widest = hwy::UnsignedFromSize<std::max({kCastBytes, sizeof(typename Lanes<Operands>::Computed)...})>;
  static constexpr bool kHasText = (std::is_same_v<Operands, std::string> || ...);
  static constexpr bool kHasBool = (std::is_same_v<Operands, bool> || ...);
  static constexpr size_t kLanes = kHasText ? 1 : HWY_LANES(Widest);
  /// Bools are stored a whole vector at a time, which takes several masks if those have wider lanes.
  static constexpr bool kJoinsMasks = kHasBool && kLanes > 1 && sizeof(Widest) > 1;
  static constexpr size_t kUnroll = kJoinsMasks ? sizeof(Widest)
                                                : std::min<size_t>(kFavoursShortCode || kLanes == 1 ? 1 : 2,
                                                                   runtime::kMaxLoopStep / kLanes);
  static constexpr size_t kStep = kLanes * kUnroll;
};

/// One step's worth of memory that stands in for a held operand (see LoopCall::held): copies of a broadcast
/// input's value, or room for a discarded output.
template <class T, class G>
struct Parking {
  Parking() {}  // NOLINT(modernize-use-equals-default): a defaulted one would zero the elements.

  alignas(HWY_MAX_BYTES) typename Lanes<T>::Stored elements[G::kStep];
};

/// Collects the masks of a step into one, with a byte for each lane.
template <class G>
class JoinedMasks {
 public:
  using Joined = Mask<uint8_t, G::kStep>;

  // NOLINTNEXTLINE(modernize-use-equals-default): GCC gives a defaulted one no instruction set.
  HWY_INLINE JoinedMasks() {}

  /// The result is complete with the last part.
  template <class U>
  HWY_INLINE Joined With(Mask<U, G::kLanes> mask, size_t part) {
#if HWY_TARGET != HWY_AVX3 && HWY_TARGET != HWY_SCALAR
    // Without mask registers, narrowing whole vectors is quicker than going through their bits.
    if constexpr (sizeof(U) == G::kUnroll) {
      auto bytes = hn::BitCast(D(), hn::VecFromMask(typename Mask<U, G::kLanes>::D(), mask.raw));
      size_t level = 0;
#pragma GCC unroll 3
      for (; (part >> level & 1U) != 0; ++level) bytes = hn::ConcatEven(D(), bytes, waiting_[level]);
      waiting_[level] = bytes;
      return hn::MaskFromVec(bytes);
    }
#endif
    bits_ = (part == 0 ? 0 : bits_) | mask.Bits() << (part * G::kLanes);
    return Joined::FromBits(bits_);
  }

 private:
  using D = typename Joined::D;

  hn::Vec<D> waiting_[4];  ///< 1, 2, 4 and 8 parts, narrowed into one vector.
  uint64_t bits_ = 0;
};

/// One operand's position in a row. A held operand points to its Parking and does not advance, so it needs no
/// loop of its own.
template <class T, class G, size_t kOperand>
class Cursor {
 public:
  using Stored = typename Lanes<T>::Stored;

  HWY_INLINE Cursor(const runtime::LoopCall& call, int64_t row, Parking<T, G>& parking, bool is_input)
      : at_(call.data[kOperand] + (row == 0 ? 0 : row * call.row_stride[kOperand])) {
    if ((call.held >> kOperand & 1U) == 0) return;
    step_bytes_ = 0;
    if (is_input && G::kStep == 1) return;
    if constexpr (G::kStep > 1) {
      using Part = Vec<Stored, std::min<size_t>(G::kStep, HWY_LANES(Stored))>;
      Stored value{};
      if (is_input) std::memcpy(&value, at_, sizeof(value));
      for (size_t lane = 0; lane < G::kStep; lane += Part::kLanes) {
        hn::StoreU(Part(value).raw, typename Part::D(), parking.elements + lane);
      }
    }
    at_ = reinterpret_cast<std::byte*>(parking.elements);
  }

  /// Elements from here to the next vector boundary, if this is the operand asked about.
  HWY_INLINE size_t Misalignment(int32_t operand) const {
    const size_t bytes = (0 - reinterpret_cast<uintptr_t>(at_)) % HWY_MAX_BYTES;
    return operand == static_cast<int32_t>(kOperand) ? bytes / sizeof(Stored) % G::kStep : 0;
  }

  HWY_INLINE void Advance() { at_ += step_bytes_; }
  HWY_INLINE void Retreat(size_t elements) { at_ -= step_bytes_ / G::kStep * elements; }

  /// The hardware's own prefetcher stops at the end of each page.
  HWY_INLINE void Prefetch() const { PrefetchAhead(at_, kAhead, G::kStep * sizeof(Stored)); }

  HWY_INLINE auto Load(size_t part) const {
    return Lanes<T>::template Load<G::kLanes, typename G::Widest>(At(part));
  }

  template <class V>
  HWY_INLINE void Store(V value, size_t part, bool stream) {
    if constexpr (kJoinsMasks) {
      const auto joined = masks_.With(value, part);
      if (part + 1 == G::kUnroll) Lanes<bool>::Store(joined, at_, stream);
    } else {
      Lanes<T>::Store(value, At(part), stream);
    }
  }

 private:
  static constexpr size_t kAhead = 2048;
  static constexpr bool kJoinsMasks = G::kJoinsMasks && std::is_same_v<T, bool>;

  HWY_INLINE std::byte* At(size_t part) const { return at_ + part * G::kLanes * sizeof(Stored); }

  std::byte* at_;
  size_t step_bytes_ = G::kStep * sizeof(Stored);
  std::conditional_t<kJoinsMasks, JoinedMasks<G>, std::false_type> masks_;
};

template <class Formula, class In, class Out, class InIndices, class OutIndices>
struct LoopBody;

template <class Formula, class... In, class... Out, size_t... kIn, size_t... kOut>
struct LoopBody<Formula, Inputs<In...>, Outputs<Out...>, std::index_sequence<kIn...>,
                std::index_sequence<kOut...>> {
  using G = Geometry<CastBytes<Formula>(), In..., Out...>;

  static void Run(const runtime::LoopCall& call) {
    RunRows(FormulaFor(call), call, Parking<In, G>()..., Parking<Out, G>()...);
    if (call.stream) hwy::FlushStream();
  }

  static HWY_INLINE auto FormulaFor(const runtime::LoopCall& call) {
    if constexpr (requires { Formula::kIsHoisted; }) {
      alignas(HWY_MAX_BYTES) static constexpr std::byte kZeros[HWY_MAX_BYTES] = {};
      return Formula::Bind(call.attributes,
                           Lanes<In>::template Load<G::kLanes, typename G::Widest>(kZeros)...);
    } else {
      return WithAttributes<Formula>(call.attributes);
    }
  }

  static HWY_INLINE void RunRows(auto formula, const runtime::LoopCall& call, Parking<In, G>&&... in,
                                 Parking<Out, G>&&... out) {
    for (int64_t row = 0; row < call.rows; ++row) {
      RunRow(formula, call, {call, row, in, true}..., {call, row, out, false}...);
    }
  }

  /// Steps overlap instead of leaving a head or a tail: the second starts at an aligned address, and the
  /// last ends with the row.
  static HWY_INLINE void RunRow(auto formula, const runtime::LoopCall& call, Cursor<In, G, kIn>... in,
                                Cursor<Out, G, sizeof...(In) + kOut>... out) {
    const bool stream = !kFavoursShortCode && call.stream;
    const bool prefetch = !kFavoursShortCode && G::kStep > 1 && call.prefetch;
    size_t left = call.columns;
    size_t head = 0;
    if (!kFavoursShortCode && call.align_to >= 0 && left > 4 * G::kStep) {
      head = (in.Misalignment(call.align_to) + ...) + (out.Misalignment(call.align_to) + ...);
    }
    for (size_t steps = head != 0 ? 1 : left / G::kStep;; steps = left / G::kStep) {
      left -= steps * G::kStep;
      do {
        if (HWY_UNLIKELY(prefetch)) {
          (in.Prefetch(), ...);
          if (!stream) (out.Prefetch(), ...);
        }
#pragma GCC unroll 8
        for (size_t part = 0; part < G::kUnroll; ++part) {
          const auto results = formula(in.Load(part)...);
          (out.Store(ResultAt<kOut>(results), part, stream), ...);
        }
        (in.Advance(), ...);
        (out.Advance(), ...);
      } while (--steps != 0);
      if (left == 0) return;
      const size_t overlap = G::kStep - (head != 0 ? std::exchange(head, 0) : left);
      (in.Retreat(overlap), ...);
      (out.Retreat(overlap), ...);
      left += overlap;
    }
  }
};

}  // namespace detail

/// A formula in two parts. `Invariants` gives the terms of attributes alone, once for each call of the loop,
/// and `Rest` takes them after its inputs.
template <class Invariants, class Rest, size_t... kTerm>
struct Hoisted {
  static constexpr bool kIsHoisted = true;
  static constexpr size_t kCastBytes = detail::CastBytes<Rest>();

  /// Only the types of `placeholders` matter: they are those of the inputs.
  template <class... V>
  static HWY_INLINE auto Bind(const AttributeValue* attributes, V... placeholders) {
    const auto terms = detail::WithAttributes<Invariants>(attributes)(placeholders...);
    return detail::WithInvariants<Rest, decltype(terms), kTerm...>{detail::WithAttributes<Rest>(attributes),
                                                                   terms};
  }
};

template <class Formula, class... In, class... Out>
constexpr Loop MakeLoop(Inputs<In...> /*inputs*/, Outputs<Out...> /*outputs*/) {
  // Strings gain nothing from vectors, so the baseline's loop serves every instruction set.
  if constexpr (detail::Geometry<1, In..., Out...>::kHasText && !kIsBaseline) {
    return {};
  } else {
    using Body = detail::LoopBody<Formula, Inputs<In...>, Outputs<Out...>, std::index_sequence_for<In...>,
                                  std::index_sequence_for<Out...>>;
    return {&Body::Run, Body::G::kStep};
  }
}

/// The loop that applies a formula to operands of these element types.
template <class Formula, class In, class Out>
inline constexpr Loop kLoop = MakeLoop<Formula>(In{}, Out{});

template <class Formula, class Half>
inline constexpr Loop kWidenedLoops[] = {kLoop<Formula, Inputs<float, Half>, Outputs<float>>,
                                         kLoop<Formula, Inputs<float, Half>, Outputs<Half>>};

/// The loop of a variadic formula on 16-bit floats.
template <class Formula, class Half>
inline constexpr Loop kFoldOfHalves = [] {
  Loop loop = kLoop<Formula, Inputs<Half, Half>, Outputs<Half>>;
  loop.widened = kWidenedLoops<Formula, Half>;
  return loop;
}();

HWY_NOINLINE inline void RunWithoutSecondInput(const runtime::LoopCall& call,
                                               void (*run)(const runtime::LoopCall&)) {
  runtime::LoopCall shorter = call;
  shorter.data[1] = call.data[2];
  shorter.row_stride[1] = call.row_stride[2];
  shorter.held = (call.held & 1U) | (call.held >> 1 & 2U);
  shorter.align_to = std::min(call.align_to, 1);
  run(shorter);
}

template <const Loop& kInner>
void RunInnerLoop(const runtime::LoopCall& call) {
  RunWithoutSecondInput(call, kInner.run);
}

/// A loop of one input and one output, for an operator whose second input only lends its type.
template <const Loop& kInner>
inline constexpr Loop kWithoutSecondInput = {kInner.step > 1 || kIsBaseline ? RunInnerLoop<kInner> : nullptr,
                                             kInner.step};

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
