#pragma once

#include <map>
#include <string>

#include "opweave/model/frame.h"

namespace opweave::runtime {

using OutputAllocator = std::function<Tensor(size_t output, int32_t element_type, Dims shape)>;

/// The caller's tensors for some outputs of one run. A result is computed there if that cannot disturb an
/// input, and is otherwise copied there once the run is over.
class Destinations {
 public:
  /// All arguments, here and below, must outlive this.
  Destinations(const std::map<std::string, Value>& feeds, const std::vector<ValueInfo>& outputs)
      : feeds_(feeds), outputs_(outputs) {}

  /// Throws for a tensor that cannot be written, or that overlaps an earlier one.
  void Add(size_t output, const Tensor& tensor);
  /// Adds every output that has no tensor yet, once the allocator has given it one.
  void AddOthers(const OutputAllocator& allocate);
  void Direct(Frame& frame) const;
  /// After the run: where this result goes, or null.
  const Tensor* Find(size_t output, const Value& result) const;
  /// After the run. Throws, before it copies anything, if a result has another type or shape.
  void Fill(const Frame& frame) const;

 private:
  bool Has(size_t output) const { return by_output_[output].has_memory(); }

  const std::map<std::string, Value>& feeds_;
  const std::vector<ValueInfo>& outputs_;
  const OutputAllocator* allocate_ = nullptr;
  std::vector<Destination> by_output_;  ///< Empty if there are none.
};

}  // namespace opweave::runtime
