#pragma once

#include "opweave/abi/row_conversion.h"

namespace opweave::runtime {

/// A row as a library's table lists it. `opweave build` has refused what the format cannot hold.
class ExportedRow final : public format_1::OperatorRow {
 public:
  explicit ExportedRow(const runtime::OperatorRow& original);
  ExportedRow(const ExportedRow&) = delete;

  const runtime::OperatorRow& original() const { return original_; }

 private:
  const runtime::OperatorRow& original_;
  RowConversion conversion_;
  format_1::TuningRow tuning_;
};

}  // namespace opweave::runtime
