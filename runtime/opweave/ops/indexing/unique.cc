#include "opweave/ops/indexing/unique.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "opweave/base/order_key.h"
#include "opweave/ops/common/fill.h"
#include "opweave/ops/common/numbers.h"
#include "opweave/ops/common/ranking.h"
#include "opweave/ops/common/slices.h"

namespace opweave::ops {
namespace {

/// Integers that compare as the elements do.
void MakeSortKeys(const Context& context, const TensorView& x, uint64_t* keys) {
  if (x.element_type == kString) {
    const std::string* texts = x.as<std::string>();
    const auto order = context.Scratch<int64_t>(x.size());
    std::iota(order.data(), order.data() + x.size(), 0);
    SortStopCheck stop_check(context);
    std::sort(order.data(), order.data() + x.size(), [texts, &stop_check](int64_t a, int64_t b) {
      stop_check.Count();
      return texts[a] < texts[b];
    });
    for (int64_t at = 0; at < x.size(); ++at)
      keys[order[at]] = at > 0 && texts[order[at]] == texts[order[at - 1]] ? keys[order[at - 1]] : at;
    return;
  }
  VisitNumberType(x.element_type, [&]<class T>(std::type_identity<T>) {
    std::transform(x.as<StoredAs<T>>(), x.as<StoredAs<T>>() + x.size(), keys, [](auto element) -> uint64_t {
      if constexpr (std::is_same_v<T, bool>) {
        return element != 0 ? 1 : 0;
      } else if constexpr (std::integral<T>) {
        return static_cast<uint64_t>(int64_t(element)) ^ (std::is_signed_v<T> ? uint64_t{1} << 63 : 0);
      } else {
        const double number = scalar::Widened(element);
        return std::isnan(number) ? UINT64_MAX : scalar::OrderKey(number);
      }
    });
  });
}

/// Which slices are equal.
class EqualSlices {
 public:
  EqualSlices(const Context& context, const TensorView& x, const AroundAxis& layout)
      : groups_(context.Scratch<int64_t>(layout.length)) {
    const auto keys = context.Scratch<uint64_t>(x.size());
    MakeSortKeys(context, x, keys.data());
    const bool has_elements = x.size() > 0;
    SortStopCheck stop_check(context);
    const auto compare = [&](const Entry& a, const Entry& b) {
      stop_check.Count();
      if (a.first_key != b.first_key || x.size() <= layout.length) return a.first_key <=> b.first_key;
      for (int64_t block = 0; block < layout.outer; ++block) {
        const uint64_t* left = &keys[(block * layout.length + a.position) * layout.inner];
        const uint64_t* right = &keys[(block * layout.length + b.position) * layout.inner];
        const auto [here, there] = std::mismatch(left, left + layout.inner, right);
        if (here != left + layout.inner) return *here <=> *there;
      }
      return std::strong_ordering::equal;
    };
    const auto entries = context.Scratch<Entry>(layout.length);
    for (int64_t at = 0; at < layout.length; ++at)
      entries[at] = {has_elements ? keys[at * layout.inner] : 0, at};
    std::sort(entries.data(), entries.data() + layout.length, [&](const Entry& a, const Entry& b) {
      const std::strong_ordering order = compare(a, b);
      return std::is_eq(order) ? a.position < b.position : std::is_lt(order);
    });
    for (int64_t at = 0; at < layout.length; ++at) {
      if (at == 0 || std::is_neq(compare(entries[at - 1], entries[at])))
        firsts_.push_back(entries[at].position);
      groups_[entries[at].position] = std::ssize(firsts_) - 1;
    }
    count_ = layout.length;
  }

  /// The groups start in sorted order.
  void OrderByFirstOccurrence() {
    std::vector<int64_t> renumbered(firsts_.size(), -1);
    for (int64_t at = 0, next = 0; at < count_; ++at) {
      int64_t& number = renumbered[groups_[at]];
      if (number < 0) firsts_[number = next++] = at;
      groups_[at] = number;
    }
  }

  const std::vector<int64_t>& firsts() const { return firsts_; }
  std::span<const int64_t> groups() const { return {groups_.data(), static_cast<size_t>(count_)}; }

 private:
  struct Entry {
    uint64_t first_key;
    int64_t position;
  };

  Context::Memory<int64_t> groups_;  ///< For each slice.
  std::vector<int64_t> firsts_;      ///< For each group.
  int64_t count_;
};

}  // namespace

void UniqueOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const Slices slices(inputs[kX], attributes.axis);
  outputs.Set(kY, inputs[kX].element_type, slices.ShapeFor(kUnknown).view());
  outputs.SetRank(kIndices, kInt64, 1);
  outputs.Set(kInverseIndices, kInt64, FixedShape().Append(slices.count()).view());
  outputs.SetRank(kCounts, kInt64, 1);
}

void UniqueOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  const Slices slices(inputs[kX], attributes.axis);
  EqualSlices equal(context, inputs[kX], slices.layout());
  if (!attributes.sorted) equal.OrderByFirstOccurrence();
  const int64_t distinct[] = {std::ssize(equal.firsts())};
  const Runs runs(context, distinct[0], slices.layout().inner);
  std::ranges::copy(equal.firsts(), runs.starts.data());
  slices.Gather(context, runs, outputs);
  if (outputs.Wants(kIndices))
    std::ranges::copy(equal.firsts(), outputs.Make(kIndices, kInt64, distinct).as<int64_t>());
  if (outputs.Wants(kInverseIndices))
    std::ranges::copy(equal.groups(), outputs.Make(kInverseIndices).as<int64_t>());
  if (!outputs.Wants(kCounts)) return;
  auto* counts = outputs.Make(kCounts, kInt64, distinct).as<int64_t>();
  std::fill_n(counts, distinct[0], 0);
  for (const int64_t group : equal.groups()) ++counts[group];
}

}  // namespace opweave::ops
