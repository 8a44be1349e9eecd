// Format 2 of an operator library. It extends format 1 by shape inference, any number of operands, list
// attributes, strided inputs and tuning. Nothing here may change, but a struct may grow at its end: a reader
// takes a later member only if `struct_size` covers it.
//
// A library exports a table for each format. That of format 1 lists the rows that it can hold, so hosts that
// know no other still run those.
#pragma once

#include "opweave/abi/format_1.h"

namespace opweave::runtime::format_2 {

inline constexpr uint32_t kFormat = 2;
inline constexpr const char* kTableSymbol = "opweave_operator_library_2";

enum Trait : uint64_t {
  kInfers = 1,      ///< LibraryTable::infer serves it.
  kRowFormula = 2,  ///< It takes any strides, and the same inputs give the same result.
  kStreams = 4,
};

struct SampleRow {
  bool given;
  bool holds_indices;
  List<int64_t> shape;
  List<int64_t> values;
};

/// An attribute of the kinds kInts, kFloats and kText is passed as attribute_array.h describes.
struct OperatorRow : format_1::OperatorRow {
  /// For each variant, ONNX's code of every operand's type, which may be of fewer than 8 bits.
  List<const uint8_t*> types;
  List<AttributeArray> default_arrays;  ///< For each attribute.
  uint64_t traits = 0;
  List<SampleRow> sample;
  /// Null, or an operator that the table does not list. It takes this one's inputs and attributes, and then
  /// the gradient of each float output; it gives that of each float input.
  const OperatorRow* gradient = nullptr;
  List<int32_t> twins = {};
};

struct LibraryCall : format_1::LibraryCall {
  format_1::CpuTuning tuning = {};
  uint32_t unwanted = 0;  ///< A bit for each output that the library may leave out.
};

/// Before a run, a negative length is unknown, and the data of an input is null unless it is constant.
struct InferCall {
  uint32_t struct_size = sizeof(InferCall);
  const TensorView* inputs = nullptr;
  size_t input_count = 0;
  const AttributeValue* attributes = nullptr;
  void* context = nullptr;
  /// For each output of which anything is known. A negative rank is unknown.
  void (*describe_output)(void* context, size_t index, int32_t element_type, const int64_t* dims,
                          int64_t rank) = nullptr;
  void (*report)(void* context, const char* message) = nullptr;
  size_t* row_axes = nullptr;  ///< Gets what ops::OutputFacts::SetRowAxes was told.
};

/// Both functions return 0 on success.
struct LibraryTable {
  uint32_t struct_size = sizeof(LibraryTable);
  uint32_t format = kFormat;
  List<const OperatorRow*> rows;
  int32_t (*run)(const OperatorRow* row, const LibraryCall* call) = nullptr;
  InstructionSet (*instruction_set)() = nullptr;
  int32_t (*infer)(const OperatorRow* row, const InferCall* call) = nullptr;
  List<const char*> specs = {};  ///< The YAML of its formulas, for tools that look for them in a model.
};

}  // namespace opweave::runtime::format_2
