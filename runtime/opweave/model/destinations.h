#pragma once

#include <map>
#include <string>

#include "opweave/model/frame.h"

namespace opweave::runtime {

/// The caller's tensors for some outputs of one run. A result is computed there if that cannot disturb an
/// input, and is otherwise copied there once the run is over.
class Destinations {
 public:
  explicit Destinations(const std::map<std::string, Value>& feeds) : feeds_(feeds) {}

  /// Throws for a tensor that cannot be written, or that overlaps an earlier one. Both must outlive this.
  void Add(size_t output, const ValueInfo& declared, const Tensor& tensor);
  void Direct(Frame& frame) const;
  /// After the run. Throws, before it copies anything, if a result has another type or shape.
  void Fill(const Frame& frame) const;

 private:
  struct Entry {
    size_t output;
    const ValueInfo* declared;
    Destination destination;
  };

  const std::map<std::string, Value>& feeds_;
  std::vector<Entry> entries_;
};

}  // namespace opweave::runtime
