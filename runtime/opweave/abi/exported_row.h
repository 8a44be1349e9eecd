#pragma once

#include <vector>

#include "opweave/abi/format_2.h"
#include "opweave/abi/row_conversion.h"

namespace opweave::runtime {

/// A row as a library's table lists it. `opweave build` has refused what the format cannot hold.
class ExportedRow final : public format_2::OperatorRow {
 public:
  explicit ExportedRow(const runtime::OperatorRow& original);
  ExportedRow(const ExportedRow&) = delete;

  const runtime::OperatorRow& original() const { return original_; }
  bool FitsFormat1() const;

 private:
  const runtime::OperatorRow& original_;
  RowConversion conversion_;
  format_1::TuningRow tuning_;
  std::vector<const uint8_t*> types_;
  std::vector<AttributeArray> default_arrays_;
  std::vector<format_2::SampleRow> sample_;
};

}  // namespace opweave::runtime
