#include "opweave/abi/exported_row.h"

namespace opweave::runtime {
namespace {

format_1::TuningRow ExportTuning(const TuningRow& tuning) {
  constexpr auto kCpu = RowConversion::CpuValues<format_1::CpuTuning, CpuTuning>;
  constexpr auto kCuda = RowConversion::CudaValues<format_1::CudaTuning, CudaTuning>;
  return {.profile = tuning.profile,
          .abi = tuning.abi,
          .cpu = {kCpu(tuning.cpu.defaults), kCpu(tuning.cpu.minimum), kCpu(tuning.cpu.maximum)},
          .cuda = {kCuda(tuning.cuda.defaults), kCuda(tuning.cuda.minimum), kCuda(tuning.cuda.maximum)}};
}

}  // namespace

ExportedRow::ExportedRow(const runtime::OperatorRow& original)
    : original_(original), tuning_(ExportTuning(*original.tuning)) {
  conversion_.ConvertCommonParts(original, static_cast<format_1::OperatorRow&>(*this));
  struct_size = sizeof(format_2::OperatorRow);
  permutation = original.transpose.permutation;
  transposes_when = original.transpose.when;
  rule = nullptr;
  routine = original.routine;
  tuning = &tuning_;
  for (const runtime::VariantRow& variant : original.variants) types_.push_back(variant.types);
  for (const runtime::AttributeRow& attribute : original.attributes)
    default_arrays_.push_back(attribute.default_array);
  types = {types_.data(), types_.size()};
  default_arrays = {default_arrays_.data(), default_arrays_.size()};
  if (original.routine == nullptr) return;
  twins = original.routine->twins;
  if (original.routine->infer != nullptr) traits |= format_2::kInfers;
  if (original.routine->is_row_formula) traits |= format_2::kRowFormula;
  if (original.routine->streams) traits |= format_2::kStreams;
  for (const runtime::SampleRow& input : original.routine->sample)
    sample_.push_back({input.given, input.holds_indices, input.shape, input.values});
  sample = {sample_.data(), sample_.size()};
}

bool ExportedRow::FitsFormat1() const {
  constexpr size_t kMostAttributes = 16;
  return inputs.size() + outputs.size() <= format_1::kMaxOperands && attributes.size() <= kMostAttributes &&
         std::ranges::none_of(original_.attributes, &runtime::AttributeRow::is_array);
}

}  // namespace opweave::runtime
