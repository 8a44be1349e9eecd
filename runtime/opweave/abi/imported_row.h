#pragma once

#include "opweave/abi/row_conversion.h"
#include "opweave/base/library_link.h"

namespace opweave::runtime {

/// A library's row as this process runs it: a formula through its loops, and anything else through the table.
/// The library must stay loaded.
class ImportedRow final : public LibraryLink {
 public:
  ImportedRow(const format_1::LibraryTable& table, const format_1::OperatorRow& stored);
  ImportedRow(const ImportedRow&) = delete;

  const OperatorRow& row() const { return row_; }

  void Run(const Call& call, OutputSource& outputs) const override;

 private:
  const format_1::LibraryTable& table_;
  const format_1::OperatorRow& stored_;
  RowConversion conversion_;
  TuningRow tuning_;
  OperatorRow row_{};
};

}  // namespace opweave::runtime
