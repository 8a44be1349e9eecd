// The description of an operator that the generator emits. Everything here has C layout, so that the same
// rows can cross a shared-library boundary.
#pragma once

#include <cstddef>
#include <cstdint>

#include "opweave/base/element_type.h"

namespace opweave::runtime {

/// Inputs and outputs together.
inline constexpr size_t kMaxOperands = 16;
inline constexpr size_t kMaxAttributes = 16;

enum class InstructionSet : int32_t { kBaseline, kAvx2, kAvx512, kNeon };
inline constexpr size_t kInstructionSetCount = 4;

/// A constant array and its length.
template <class T>
struct List {
  const T* items = nullptr;
  size_t count = 0;

  constexpr List() = default;
  template <size_t kCount>
  constexpr List(const T (&array)[kCount]) : items(array), count(kCount) {}

  constexpr size_t size() const { return count; }
  constexpr const T* begin() const { return items; }
  constexpr const T* end() const { return items + count; }
  constexpr const T& operator[](size_t index) const { return items[index]; }
};

/// An attribute as a loop reads it. A choice is held as its position in AttributeRow::choices.
struct AttributeValue {
  int64_t integer = 0;
  float real = 0;
};

/// One call of a loop: `rows` runs of `columns` consecutive elements. Inputs come before outputs.
struct LoopCall {
  std::byte* data[kMaxOperands];
  int64_t row_stride[kMaxOperands];  ///< Bytes from one row to the next; unread when there is one row.
  const AttributeValue* attributes;
  int64_t rows;
  /// At least Loop::step. A loop computes some elements twice unless this is a multiple of the step and
  /// `align_to` is negative, so a call that works in place must see to both.
  int64_t columns;
  uint32_t held;     ///< A bit per operand: an input has one value for a whole row; an output is discarded.
  int32_t align_to;  ///< The operand whose accesses are worth aligning, or -1.
  bool stream;       ///< Whether stores bypass the cache.
  bool prefetch;     ///< Whether the data is likely to come from far away.
};

/// The most elements that any loop computes at a time; every step divides it.
inline constexpr int64_t kMaxLoopStep = 64;

struct TemplateCall;
struct TemplateRule;

/// The code of one variant for one instruction set: a formula's loop, or else a handwritten template's body.
struct Loop {
  void (*run)(const LoopCall&) = nullptr;
  int64_t step = 1;
  void (*body)(const TemplateCall&) = nullptr;
};

struct OperandRow {
  const char* name;
  const char* type;         ///< A type variable or the name of an element type.
  uint32_t depends_on = 0;  ///< For an output, a bit per input that its formula reads.
  bool optional = false;
  bool host = false;  ///< Whether the input stays in the host's memory, whatever the device.
};

enum class AttributeKind : int32_t { kFloat, kInt, kBool, kChoice };

struct AttributeRow {
  const char* name;
  AttributeKind kind;
  bool required = false;
  AttributeValue default_value = {};
  List<const char*> choices = {};
  bool ignore_case = false;
  List<int64_t> codes = {};  ///< A number that may stand for each choice.
  List<const char*> other_names = {};
};

/// One combination of element types.
struct VariantRow {
  ElementType main_type;  ///< The type that tuning keys and catalogues file it under.
  int32_t since;          ///< The first opset that allows it.
  uint8_t types[kMaxOperands];
};

enum class Broadcast : int32_t { kMultidirectional, kUnidirectional, kNone };

/// A permutation of the outputs' axes.
struct TransposeRow {
  List<int32_t> permutation = {};  ///< Empty if the operator never transposes.
  int32_t when = -1;               ///< The attribute that turns it on, or -1 for always.
};

/// How a call on the CPU is scheduled; no value changes a result. A call's size in bytes is its element
/// count times the widths of all its operands.
struct CpuTuning {
  int64_t parallel_min_bytes;   ///< A call of this size or more is shared among threads.
  int64_t task_bytes;           ///< The most that a thread takes at a time.
  int64_t streaming_min_bytes;  ///< A call of this size or more stores past the cache.

  bool operator==(const CpuTuning&) const = default;
};

struct CudaTuning {
  int64_t block_size;
  int64_t work_per_thread;  ///< The packs, or for a transposition the tiles, that a thread takes part in.
};

template <class Values>
struct TuningRange {
  Values defaults;
  Values minimum;
  Values maximum;
};

struct TuningRow {
  const char* profile;  ///< Operators of one profile and the same operand widths behave alike.
  uint32_t abi;
  TuningRange<CpuTuning> cpu;
  TuningRange<CudaTuning> cuda;
};

struct OperatorRow {
  uint32_t struct_size = sizeof(OperatorRow);
  const char* library;
  const char* name;
  const char* kernel;  ///< Unique in its library: older versions of an operator carry their opset.
  const char* doc;
  List<const char*> domains;
  int32_t since;
  List<OperandRow> inputs;
  List<OperandRow> outputs;
  List<AttributeRow> attributes = {};
  List<VariantRow> variants;
  const Loop* loops[kInstructionSetCount] =
      {};  ///< One loop per variant; null for a set that was not compiled.
  Broadcast broadcast = Broadcast::kMultidirectional;
  TransposeRow transpose = {};
  const TemplateRule* rule = nullptr;  ///< Null for an elementwise operator.
  bool runs_on_cuda = false;
  const TuningRow* tuning;
};

constexpr OperatorRow WithLoops(OperatorRow row, const Loop* const (&loops)[kInstructionSetCount]) {
  for (size_t index = 0; index < kInstructionSetCount; ++index) row.loops[index] = loops[index];
  return row;
}

}  // namespace opweave::runtime
