#include "opweave/routines/trees/splits.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "opweave/base/error.h"
#include "opweave/base/order_key.h"

namespace opweave::trees {
namespace {

using scalar::OrderKey;

/// x < t is x <= the key before t's, and the other two orders swap the children.
Split SplitByOrder(const Node& node) {
  using enum Comparison;
  const bool is_true_right = node.comparison == kGreater || node.comparison == kGreaterOrEqual;
  const bool is_equal_right = node.comparison == kLess || node.comparison == kGreaterOrEqual;
  // Nothing compares true with NaN.
  const uint64_t never = is_true_right ? UINT64_MAX : 0;
  return {node.feature,
          std::isnan(node.threshold) ? never : OrderKey(node.threshold) - (is_equal_right ? 1 : 0),
          node.is_true_for_nan == is_true_right, is_true_right ? node.if_false : node.if_true,
          is_true_right ? node.if_true : node.if_false};
}

/// The bounds cut the numbers into stretches that are alternately outside the set and inside it.
class SetSearch {
 public:
  explicit SetSearch(const Node& node)
      : feature_(node.feature), outside_(node.if_false), inside_(node.if_true) {
    const bool negates = node.comparison == Comparison::kNotEqual;
    if (negates) std::swap(inside_, outside_);
    std::set<uint64_t> members;
    for (const double member :
         node.comparison == Comparison::kMember ? node.members : std::span(&node.threshold, 1)) {
      if (!std::isnan(member)) members.insert(OrderKey(member));
    }
    for (const uint64_t member : members) bounds_.insert(bounds_.end(), {member - 1, member});
    // NaN goes right at every split, and so ends beyond the last bound. It differs from every number.
    const uint64_t infinity = OrderKey(std::numeric_limits<double>::infinity());
    if (bounds_.empty()) bounds_ = {infinity, infinity};
    if (node.is_true_for_nan && !negates) bounds_.push_back(infinity);
  }

  Split Build(std::vector<Split>& splits) const { return Build(0, bounds_.size(), splits); }

 private:
  /// Tells the stretches from `first` to `last` apart.
  Split Build(size_t first, size_t last, std::vector<Split>& splits) const {
    const auto link = [&](size_t from, size_t to) -> Link {
      if (from == to) return from % 2 == 1 ? inside_ : outside_;
      const Split inner = Build(from, to, splits);
      splits.push_back(inner);
      return std::ssize(splits) - 1;
    };
    const size_t middle = (first + last) / 2;
    return {feature_, bounds_[middle], true, link(first, middle), link(middle + 1, last)};
  }

  int64_t feature_;
  Link outside_;
  Link inside_;
  std::vector<uint64_t> bounds_;
};

}  // namespace

std::vector<Split> SplitsOf(const Ensemble& ensemble) {
  std::vector<Split> splits(ensemble.nodes.size());
  for (size_t index = 0; index < ensemble.nodes.size(); ++index) {
    const Node& node = ensemble.nodes[index];
    const Split split =
        node.comparison < Comparison::kEqual ? SplitByOrder(node) : SetSearch(node).Build(splits);
    splits[index] = split;
  }
  return splits;
}

std::vector<Link> ChildrenFirst(const std::vector<Split>& splits) {
  enum class Mark : uint8_t { kUnseen, kOnPath, kDone };
  std::vector<Mark> marks(splits.size());
  std::vector<Link> order;
  std::vector<Link> path;
  const auto enter = [&](Link link) {
    if (link < 0 || marks[link] == Mark::kDone) return false;
    if (marks[link] == Mark::kOnPath)
      Fail("a tree has a cycle, through a node that tests feature ", splits[link].feature);
    marks[link] = Mark::kOnPath;
    path.push_back(link);
    return true;
  };
  for (Link start = 0; start < std::ssize(splits); ++start) {
    for (enter(start); !path.empty();) {
      const Link link = path.back();
      if (enter(splits[link].left) || enter(splits[link].right)) continue;
      marks[link] = Mark::kDone;
      order.push_back(link);
      path.pop_back();
    }
  }
  return order;
}

}  // namespace opweave::trees
