#pragma once

#include <string>
#include <vector>

#include "opweave/base/operator_row.h"
#include "support/test_tensors.h"

namespace opweave::testing {

struct OperatorCase {
  std::string description;
  std::vector<runtime::AttributeValue> attributes;
  std::vector<int32_t> permutation;  ///< Of the outputs' axes under these attributes; empty for none.
  std::vector<Tensor> inputs;
  bool is_large = false;
};

/// Seeded inputs for one variant of an elementwise operator, under each setting of its attributes: every
/// length around a vector, broadcasts, empty tensors, and all pairs of special values.
std::vector<OperatorCase> MakeOperatorCases(const runtime::OperatorRow& row,
                                            const runtime::VariantRow& variant);

}  // namespace opweave::testing
