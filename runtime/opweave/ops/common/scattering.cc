#include "opweave/ops/common/scattering.h"

#include <cmath>

#include "opweave/base/convert.h"
#include "opweave/base/scalar_math.h"
#include "opweave/routines/slabs.h"

namespace opweave::ops {
namespace {

template <class T>
T Updated(Merge merge, T old, T update) {
  if constexpr (std::integral<T>) {
    if (merge == Merge::kAdd)
      return static_cast<T>(static_cast<uint64_t>(old) + static_cast<uint64_t>(update));
    if (merge == Merge::kMul) return scalar::WrappingProduct(old, update);
  } else {
    if (merge == Merge::kAdd) return old + update;
    if (merge == Merge::kMul) return old * update;
    if (std::isnan(old)) return old;
  }
  return (merge == Merge::kMax ? old > update : old < update) ? old : update;
}

template <class Visit>
void ForEachUpdate(const Context& context, const Runs& runs, const Visit& visit) {
  routines::ForPieces(context, {}, runs.count, runs.run, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin, update = begin * runs.run; index < end; ++index) {
      const int64_t start = runs.starts[index] * runs.run;
      for (int64_t at = start; at < start + runs.run; ++at) visit(at, update++);
    }
  });
}

template <class T>
void MergeRuns(const Context& context, Merge merge, const Runs& runs, const TensorView& target,
               const StoredAs<T>* updates) {
  auto* const to = target.as<StoredAs<T>>();
  if constexpr (kIsHalf<T>) {
    const auto totals = context.Scratch<float>(target.size());
    ForEachUpdate(context, runs, [&](int64_t at, int64_t) { totals[at] = to[at].ToFloat(); });
    ForEachUpdate(context, runs, [&](int64_t at, int64_t update) {
      totals[at] = Updated(merge, totals[at], updates[update].ToFloat());
    });
    ForEachUpdate(context, runs, [&](int64_t at, int64_t) { to[at] = T::From(totals[at]); });
  } else if constexpr (std::is_same_v<T, bool>) {
    ForEachUpdate(context, runs, [&](int64_t at, int64_t update) {
      to[at] = Updated<int>(merge, to[at] != 0, updates[update] != 0) != 0 ? 1 : 0;
    });
  } else if constexpr (std::is_same_v<T, std::string>) {
    ForEachUpdate(context, runs, [&](int64_t at, int64_t update) {
      if (merge == Merge::kAdd) {
        to[at] += updates[update];
      } else if (merge == Merge::kMax ? updates[update] > to[at] : updates[update] < to[at]) {
        to[at] = updates[update];
      }
    });
  } else {
    ForEachUpdate(context, runs,
                  [&](int64_t at, int64_t update) { to[at] = Updated(merge, to[at], updates[update]); });
  }
}

/// The mean of each element and its updates. That of integers is exact, and rounded down.
template <class T>
void AverageRuns(const Context& context, const Runs& runs, const TensorView& target, const T* updates) {
  using Total = std::conditional_t<std::integral<T>, __int128, double>;
  const auto exact = [](T x) { return static_cast<Total>(scalar::Widened(x)); };
  T* const to = target.as<T>();
  const auto totals = context.Scratch<Total>(target.size());
  const auto counts = context.Scratch<int64_t>(target.size());
  ForEachUpdate(context, runs, [&](int64_t at, int64_t) { totals[at] = exact(to[at]), counts[at] = 1; });
  ForEachUpdate(context, runs,
                [&](int64_t at, int64_t update) { totals[at] += exact(updates[update]), ++counts[at]; });
  ForEachUpdate(context, runs, [&](int64_t at, int64_t) {
    if constexpr (std::integral<T>) {
      to[at] = static_cast<T>(totals[at] / counts[at] - (totals[at] % counts[at] < 0 ? 1 : 0));
    } else {
      to[at] = scalar::Convert<T>(totals[at] / static_cast<double>(counts[at]));
    }
  });
}

}  // namespace

void CheckUpdates(const TensorView& updates, Dims shape, Merge merge) {
  if (!MayEqual(updates.shape(), shape))
    Fail("updates must have shape ", DimsText(shape), ", not ", DimsText(updates.shape()));
  if (updates.element_type == kString && (merge == Merge::kMul || merge == Merge::kMean))
    Fail("strings have no product and no mean");
  if (updates.element_type == kBool && merge == Merge::kMean) Fail("bools have no mean");
}

void ScatterRuns(const Context& context, const Runs& runs, const TensorView& updates, Merge merge,
                 const TensorView& target) {
  if (merge != Merge::kReplace) {
    return VisitElementType(target.element_type, [&]<class T>(std::type_identity<T>) {
      if constexpr (!std::is_same_v<T, std::string> && !std::is_same_v<T, bool>) {
        if (merge == Merge::kMean) return AverageRuns(context, runs, target, updates.as<T>());
      }
      MergeRuns<T>(context, merge, runs, target, updates.as<StoredAs<T>>());
    });
  }
  VisitWidth(ElementSize(target.element_type), [&]<class Word>(std::type_identity<Word>) {
    ForEachUpdate(context, runs,
                  [&](int64_t at, int64_t update) { target.as<Word>()[at] = updates.as<Word>()[update]; });
  });
}

}  // namespace opweave::ops
