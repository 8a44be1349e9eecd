#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "opweave/op/contract.h"

namespace opweave::ops {

/// Parts of each string of a tensor.
class TokenLists {
 public:
  void Add(std::string_view token) { tokens_.push_back(token); }

  /// Ends a string's list, and returns its length.
  int64_t Close() {
    const auto count = static_cast<int64_t>(tokens_.size() - (ends_.empty() ? 0 : ends_.back()));
    ends_.push_back(tokens_.size());
    longest_ = std::max(longest_, count);
    return count;
  }

  int64_t longest() const { return longest_; }

  /// Fills a tensor whose last axis is longest().
  void Write(const TensorView& target, std::string_view padding) const {
    auto* row = target.as<std::string>();
    for (size_t first = 0; const size_t end : ends_) {
      for (size_t at = first; at < first + longest_; ++at)
        CopyElement(at < end ? tokens_[at] : padding, row[at - first]);
      row += longest_;
      first = end;
    }
  }

 private:
  std::vector<std::string_view> tokens_;
  std::vector<size_t> ends_;
  int64_t longest_ = 0;
};

/// Calls visit(at, text) for each string of a dense tensor, and lets the run be stopped between them.
template <class Visit>
void ForEachString(const Context& context, const TensorView& x, const Visit& visit) {
  constexpr size_t kBytesBetweenChecks = 1 << 16;
  size_t unchecked = 0;
  for (int64_t at = 0; at < x.size(); ++at) {
    const std::string& text = x.as<std::string>()[at];
    visit(at, std::string_view(text));
    unchecked += text.size() + sizeof(std::string);
    if (unchecked < kBytesBetweenChecks) continue;
    context.CheckStop();
    unchecked = 0;
  }
}

}  // namespace opweave::ops
