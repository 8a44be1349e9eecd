#pragma once

#include <memory>
#include <vector>

#include "opweave/abi/format_2.h"
#include "opweave/abi/row_conversion.h"
#include "opweave/base/library_link.h"

namespace opweave::runtime {

/// A library's row as this process runs it: a formula through its loops, and anything else through the table.
/// The library must stay loaded.
class ImportedRow final : public LibraryLink {
 public:
  ImportedRow(const format_1::LibraryTable& table, const format_1::OperatorRow& stored);
  ImportedRow(const format_2::LibraryTable& table, const format_2::OperatorRow& stored);
  ImportedRow(const ImportedRow&) = delete;

  const OperatorRow& row() const { return row_; }

  void Run(const Call& call, OutputSource& outputs) const override;
  void Infer(std::span<const TensorView> inputs, const AttributeValue* attributes,
             ops::OutputFacts& outputs) const override;
  const OperatorRow* gradient() const override { return gradient_ != nullptr ? &gradient_->row() : nullptr; }

 private:
  explicit ImportedRow(const format_1::OperatorRow& stored);

  /// One of these two is null.
  const format_1::LibraryTable* table_1_ = nullptr;
  const format_2::LibraryTable* table_2_ = nullptr;
  const format_1::OperatorRow& stored_;
  RowConversion conversion_;
  TuningRow tuning_;
  OperatorRow row_{};
  RoutineRow routine_;
  std::vector<VariantRow> variants_;
  std::vector<AttributeRow> attributes_;
  std::vector<SampleRow> sample_;
  std::unique_ptr<const ImportedRow> gradient_;
};

}  // namespace opweave::runtime
