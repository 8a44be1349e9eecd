// Converts the parts of a row that the runtime and format 1 describe alike, in either direction.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "opweave/abi/format_1.h"

namespace opweave::runtime {

/// Owns the arrays that it makes. Names, and lists of names, numbers or types, may still lie in the original.
class RowConversion {
 public:
  /// Everything but the transposition, the tuning values and the routine.
  template <class From, class To>
  void ConvertCommonParts(const From& from, To& to) {
    to.library = from.library;
    to.name = from.name;
    to.kernel = from.kernel;
    to.doc = from.doc;
    to.domains = from.domains;
    to.since = from.since;
    to.ignored_attributes = from.ignored_attributes;
    to.broadcast = from.broadcast;
    to.runs_on_cuda = from.runs_on_cuda;
    ConvertOperands(from.inputs, to.inputs);
    ConvertOperands(from.outputs, to.outputs);
    ConvertAttributes(from.attributes, to.attributes);
    ConvertVariants(from, to.variants);
    for (size_t set = 0; set < format_1::kInstructionSetCount; ++set)
      ConvertLoops(from.loops[set], from.variants.size(), to.loops[set]);
  }

  template <class To, class From>
  static To CpuValues(const From& from) {
    return {.parallel_min_bytes = from.parallel_min_bytes,
            .task_bytes = from.task_bytes,
            .streaming_min_bytes = from.streaming_min_bytes,
            .query_tile = from.query_tile};
  }

  template <class To, class From>
  static To CudaValues(const From& from) {
    return {.block_size = from.block_size, .work_per_thread = from.work_per_thread};
  }

 private:
  template <class To, class Items, class Convert>
  List<To> Converted(const Items& items, const Convert& convert) {
    const auto array = std::make_shared<To[]>(items.size());
    std::transform(items.begin(), items.end(), array.get(), convert);
    arrays_.push_back(array);
    return {array.get(), items.size()};
  }

  template <class From, class To>
  void ConvertOperands(List<From> operands, List<To>& result) {
    result = Converted<To>(operands, [](const From& from) {
      return To{.name = from.name,
                .type = from.type,
                .depends_on = from.depends_on,
                .optional = from.optional,
                .host = from.host,
                .variadic = from.variadic,
                .kind = from.kind,
                .allowed_types = from.allowed_types,
                .default_value = from.default_value,
                .attribute = from.attribute,
                .attribute_before = from.attribute_before};
    });
  }

  template <class From, class To>
  void ConvertAttributes(List<From> attributes, List<To>& result) {
    result = Converted<To>(attributes, [](const From& from) {
      return To{.name = from.name,
                .kind = from.kind,
                .required = from.required,
                .default_value = from.default_value,
                .choices = from.choices,
                .ignore_case = from.ignore_case,
                .codes = from.codes,
                .other_names = from.other_names,
                .sets_operand = from.sets_operand};
    });
  }

  void ConvertVariants(const format_1::OperatorRow& row, List<VariantRow>& result) {
    result = Converted<VariantRow>(row.variants, [](const format_1::VariantRow& from) {
      return VariantRow{.main_type = from.main_type, .since = from.since, .types = from.types};
    });
  }

  void ConvertVariants(const OperatorRow& row, List<format_1::VariantRow>& result) {
    const size_t operands = std::min(row.inputs.size() + row.outputs.size(), format_1::kMaxOperands);
    result = Converted<format_1::VariantRow>(row.variants, [operands](const VariantRow& from) {
      format_1::VariantRow to{.main_type = from.main_type, .since = from.since, .types = {}};
      std::copy_n(from.types, operands, to.types);
      return to;
    });
  }

  /// Loop::routine is not converted, as only the binary that defines it can call it.
  template <class From, class To>
  void ConvertLoops(const From* loops, size_t count, const To*& result) {
    if (loops == nullptr) return;
    result = Converted<To>(std::span(loops, count), [this](const From& from) {
               To to{.run = from.run, .step = from.step};
               ConvertLoops(from.widened, 2, to.widened);
               return to;
             }).begin();
  }

  std::vector<std::shared_ptr<const void>> arrays_;
};

}  // namespace opweave::runtime
