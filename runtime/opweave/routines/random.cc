#include "opweave/routines/random.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "opweave/base/convert.h"
#include "opweave/base/error.h"
#include "opweave/microkernels/random.h"
#include "opweave/routines/floats.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::kRandomBlock;
using microkernels::RandomFor;

/// Calls use(numbers, first, count) for each block of `size` draws.
template <class C, class Use>
void ForEachDrawnBlock(const ops::Context& context, typename microkernels::RandomMicrokernels<C>::Draw draw,
                       uint64_t key, int64_t size, const Use& use) {
  constexpr int64_t kBlocksPerCheck = 1024;
  context.TeamFor(size, kElementTypeOf<C>)
      .ForRanges(DivideUp(size, kRandomBlock), [&](int64_t begin, int64_t end) {
        alignas(64) C numbers[kRandomBlock];
        for (int64_t block = begin; block < end; ++block) {
          if (block % kBlocksPerCheck == 0) context.CheckStop();
          draw(key, block, numbers);
          use(numbers, block * kRandomBlock, std::min(kRandomBlock, size - block * kRandomBlock));
        }
      });
}

/// The least value of a 16-bit float that is at least `bound`, and the greatest below it.
template <class T>
std::pair<double, double> HalvesAround(float bound) {
  const T nearest = T::From(bound);
  const auto bits = std::bit_cast<uint16_t>(nearest);
  const auto neighbour = [bits](bool upward) {
    const bool is_negative = (bits & 0x8000) != 0;
    const int next = (bits & 0x7FFF) == 0 ? (upward ? 1 : 0x8001) : bits + (upward != is_negative ? 1 : -1);
    return std::bit_cast<T>(static_cast<uint16_t>(next)).ToFloat();
  };
  if (nearest.ToFloat() < bound) return {neighbour(true), nearest.ToFloat()};
  return {nearest.ToFloat(), neighbour(false)};
}

/// The same for any type of float.
std::pair<double, double> FloatsAround(int32_t type, float bound) {
  if (type == kFloat16) return HalvesAround<Float16>(bound);
  if (type == kBfloat16) return HalvesAround<Bfloat16>(bound);
  if (type == kFloat32) return {bound, std::nextafter(bound, -HUGE_VALF)};
  return {bound, std::nextafter(double{bound}, -HUGE_VAL)};
}

}  // namespace

void FillUniform(const ops::Context& context, uint64_t key, float low, float high, const TensorView& target) {
  double least = FloatsAround(target.element_type, low).first;
  double greatest = FloatsAround(target.element_type, high).second;
  if (least > greatest) least = greatest = low;
  VisitReal(target.element_type, [&]<class C>(std::type_identity<C>) {
    const RunConverter store(kElementTypeOf<C>, target.element_type, context.instruction_set());
    const auto use = [&store, &target, low, high, bottom = static_cast<C>(least),
                      top = static_cast<C>(greatest)](C* __restrict numbers, int64_t first, int64_t count) {
      // high - low may overflow.
      for (int64_t at = 0; at < count; ++at) {
        const C mixed = (1 - numbers[at]) * low + numbers[at] * high;
        const C raised = mixed > bottom ? mixed : bottom;
        numbers[at] = raised < top ? raised : top;
      }
      store(numbers, 0, target.data, first, count);
    };
    ForEachDrawnBlock<C>(context, RandomFor<C>(context.instruction_set()).uniform, key, target.size(), use);
  });
}

void FillNormal(const ops::Context& context, uint64_t key, float mean, float deviation,
                const TensorView& target) {
  VisitReal(target.element_type, [&]<class C>(std::type_identity<C>) {
    const RunConverter store(kElementTypeOf<C>, target.element_type, context.instruction_set());
    const auto use = [&store, &target, mean, deviation](C* __restrict numbers, int64_t first, int64_t count) {
      for (int64_t at = 0; at < count; ++at) numbers[at] = numbers[at] * deviation + mean;
      store(numbers, 0, target.data, first, count);
    };
    ForEachDrawnBlock<C>(context, RandomFor<C>(context.instruction_set()).normal, key, target.size(), use);
  });
}

void FillBernoulli(const ops::Context& context, uint64_t key, const TensorView& probabilities,
                   const void* one, const TensorView& target) {
  VisitReal(probabilities.element_type, [&]<class C>(std::type_identity<C>) {
    const RunConverter load(probabilities.element_type, kElementTypeOf<C>, context.instruction_set());
    const auto use = [&](const C* numbers, int64_t first, int64_t count) {
      C chances[kRandomBlock];
      load(probabilities.data, first, chances, 0, count);
      VisitWidth(ElementSize(target.element_type), [&]<class Word>(std::type_identity<Word>) {
        if constexpr (std::integral<Word>) {
          Word success = 0;
          std::memcpy(&success, one, sizeof(Word));
          Word* const to = target.as<Word>() + first;
          for (int64_t at = 0; at < count; ++at)
            to[at] = success * static_cast<Word>(numbers[at] < chances[at]);
        }
      });
    };
    ForEachDrawnBlock<C>(context, RandomFor<C>(context.instruction_set()).uniform, key, target.size(), use);
  });
}

void FillMultinomial(const ops::Context& context, uint64_t key, const TensorView& logits,
                     const TensorView& classes) {
  constexpr int64_t kSamplesPerCheck = 4096;
  const int64_t width = logits.dims[1];
  const int64_t samples = classes.dims[1];
  const Tensor shares = context.NewTensor(kFloat64, classes.shape());
  FillUniform(context, key, 0, 1, shares.view());
  VisitReal(logits.element_type, [&]<class C>(std::type_identity<C>) {
    const RunConverter load(logits.element_type, kElementTypeOf<C>, context.instruction_set());
    const auto weigh = RandomFor<C>(context.instruction_set()).weigh;
    context.TeamFor(logits.size() + classes.size(), kFloat64)
        .ForRanges(classes.dims[0], [&](int64_t begin, int64_t end) {
          const auto weights = context.Scratch<C>(width);
          const auto totals = context.Scratch<double>(width);
          for (int64_t row = begin; row < end; ++row) {
            load(logits.data, row * width, weights.data(), 0, width);
            weigh(weights.data(), width);
            std::inclusive_scan(weights.data(), weights.data() + width, totals.data(), std::plus(), 0.0);
            const double total = totals[width - 1];
            if (std::isnan(total))
              Fail("row ", row, " is no distribution: it holds NaN or infinity, or only -infinity");
            for (int64_t sample = 0; sample < samples; ++sample) {
              if (sample % kSamplesPerCheck == 0) context.CheckStop();
              // A share is below 1, so the point is below the total, and lies in a class that has some
              // weight.
              const double point = shares.view().as<double>()[row * samples + sample] * total;
              classes.as<int64_t>()[row * samples + sample] =
                  std::upper_bound(totals.data(), totals.data() + width - 1, point) - totals.data();
            }
          }
        });
  });
}

}  // namespace opweave::routines
