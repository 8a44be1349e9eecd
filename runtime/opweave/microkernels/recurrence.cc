#include "opweave/microkernels/recurrence.h"

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/recurrence.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::Activation;
using microkernels::Cell;
using microkernels::CellSettings;
using microkernels::CellStep;
using microkernels::RowProduct;

constexpr int64_t kBlockVectors = 2;
template <class C>
constexpr int64_t kBlockUnits = kBlockVectors* HWY_LANES(C);

template <class C, int64_t kStrips = RowProduct::kMostStrips>
HWY_FLATTEN void MultiplyRow(const RowProduct& product) {
  if constexpr (kStrips > 1) {
    if (product.count < kStrips) return MultiplyRow<C, kStrips - 1>(product);
  }
  constexpr int64_t kLanes = HWY_LANES(C);
  using V = Vec<C, kLanes>;
  const int64_t stride = (1 + product.depth) * kBlockUnits<C>;
  const auto* h = static_cast<const C*>(product.h);
  const auto* weights = static_cast<const C*>(product.strips);
  const auto load = [&](int64_t index) OPWEAVE_INLINE_LAMBDA {
    return WholeStep<kLanes>{index % kBlockVectors * kLanes}
        .Load(weights + index / kBlockVectors * stride)
        .raw;
  };
  hn::Vec<typename V::D> sums[kStrips * kBlockVectors];
  Unrolled<kStrips * kBlockVectors>([&](int64_t index) OPWEAVE_INLINE_LAMBDA { sums[index] = load(index); });
  for (int64_t at = 0; at < product.depth; ++at) {
    weights += kBlockUnits<C>;
    Unrolled<kStrips * kBlockVectors>([&](int64_t index) OPWEAVE_INLINE_LAMBDA {
      sums[index] = hn::MulAdd(V(h[at]).raw, load(index), sums[index]);
    });
  }
  Unrolled<kStrips * kBlockVectors>([&](int64_t index) OPWEAVE_INLINE_LAMBDA {
    WholeStep<kLanes>{index * kLanes}.Store(V(sums[index]), static_cast<C*>(product.sums));
  });
}

template <class V>
HWY_NOINLINE HWY_FLATTEN V Activated(const Activation& activation, V x) {
  return VisitActivation<V>(activation, [x](const auto& function) HWY_ATTR { return function(x); });
}

/// One vector of hidden units.
template <class C>
class Units {
 public:
  using V = Vec<C, HWY_LANES(C)>;

  HWY_INLINE Units(const CellSettings& settings, const CellStep& step, int64_t first)
      : settings_(settings), step_(step), first_(first) {}

  HWY_INLINE void Advance() const {
    if (settings_.cell == Cell::kSimple) return Store(Gate(0, SumOf(0)), step_.result);
    Store(settings_.cell == Cell::kLstm ? AdvanceLstm() : AdvanceGru(), step_.result);
  }

  HWY_INLINE void Reset() const { Store(Gate(0, SumOf(1)) * Load(step_.h, first_), step_.result); }

 private:
  HWY_INLINE V AdvanceLstm() const {
    const auto gate = [this](int64_t number, V c) OPWEAVE_INLINE_LAMBDA {
      const V sum = SumOf(number);
      return Gate(0, step_.peepholes != nullptr ? sum + c * Load(step_.peepholes, PlaceOf(number, 3)) : sum);
    };
    const V before = Load(step_.c, first_);
    const V input = gate(0, before);
    const V forget = settings_.couples_gates ? 1 - input : gate(2, before);
    const V c = forget * before + input * Gate(1, SumOf(3));
    Store(c, step_.c);
    return gate(1, c) * Activated(settings_.activations[2], c);
  }

  HWY_INLINE V AdvanceGru() const {
    const V update = Gate(0, SumOf(0));
    V recalled = Load(step_.of_state, PlaceOf(2, 3));
    if (settings_.cell == Cell::kGru) recalled = recalled * Gate(0, SumOf(1));
    return (1 - update) * Gate(1, Load(step_.of_input, PlaceOf(2, 3)) + recalled) +
           update * Load(step_.h, first_);
  }

  HWY_INLINE V Gate(size_t activation, V sum) const {
    return Activated(settings_.activations[activation],
                     detail::AtMost(detail::AtLeast(sum, -settings_.clip), settings_.clip));
  }

  HWY_INLINE V SumOf(int64_t gate) const {
    const int64_t place = PlaceOf(gate, settings_.gates());
    return Load(step_.of_input, place) + Load(step_.of_state, place);
  }

  HWY_INLINE int64_t PlaceOf(int64_t gate, int64_t gates) const {
    return (first_ / kBlockUnits<C> * gates + gate) * kBlockUnits<C> + first_ % kBlockUnits<C>;
  }

  static HWY_INLINE V Load(const void* row, int64_t place) {
    return WholeStep<HWY_LANES(C)>{place}.Load(static_cast<const C*>(row));
  }

  HWY_INLINE void Store(V values, void* row) const {
    WholeStep<HWY_LANES(C)>{first_}.Store(values, static_cast<C*>(row));
  }

  const CellSettings& settings_;
  const CellStep& step_;
  int64_t first_;
};

template <class C, bool kResets>
void StepCells(const CellSettings& settings, const CellStep& step) {
  for (int64_t first = 0; first < step.blocks * kBlockUnits<C>; first += HWY_LANES(C)) {
    const Units<C> units(settings, step, first);
    kResets ? units.Reset() : units.Advance();
  }
}

template <class C>
constexpr microkernels::RecurrenceMicrokernels kRecurrenceDescriptor = {
    kBlockUnits<C>, MultiplyRow<C>, StepCells<C, false>, StepCells<C, true>};
template <class C>
constexpr const microkernels::RecurrenceMicrokernels* kRecurrence = &kRecurrenceDescriptor<C>;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

using runtime::InstructionSet;

const RecurrenceMicrokernels& RecurrenceFor(int32_t element_type, InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const RecurrenceMicrokernels* kFloats[] = OPWEAVE_PER_INSTRUCTION_SET(kRecurrence<float>);
  static constexpr const RecurrenceMicrokernels* kDoubles[] =
      OPWEAVE_PER_INSTRUCTION_SET(kRecurrence<double>);
  return *WidestUpTo(instruction_set, element_type == runtime::kFloat64 ? kDoubles : kFloats);
}

}  // namespace opweave::microkernels
#endif
