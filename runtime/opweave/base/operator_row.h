// The description of an operator that the generator emits. abi/ converts it to and from a library's format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "opweave/base/element_type.h"

namespace opweave::ops {
class Inputs;
class OutputFacts;
}  // namespace opweave::ops

namespace opweave::rowwise {
struct Program;
}  // namespace opweave::rowwise

namespace opweave::runtime {

/// The most inputs and outputs, together, of an elementwise loop. A routine declares as many outputs at most,
/// and any number of inputs.
inline constexpr size_t kMaxOperands = 16;
/// The most attributes of a formula. A routine may have 64.
inline constexpr size_t kMaxAttributes = 16;

enum class InstructionSet : int32_t { kBaseline, kAvx2, kAvx512, kNeon };
inline constexpr size_t kInstructionSetCount = 4;

/// An instruction set's entry in a table. One that was not compiled, and so is null, defers to a narrower.
template <class T>
constexpr const T* WidestUpTo(InstructionSet instruction_set, const T* const (&table)[kInstructionSetCount]) {
  const T* entry = table[static_cast<size_t>(instruction_set)];
  if (entry == nullptr && instruction_set == InstructionSet::kAvx512)
    entry = table[static_cast<size_t>(InstructionSet::kAvx2)];
  return entry != nullptr ? entry : table[static_cast<size_t>(InstructionSet::kBaseline)];
}

/// A constant array and its length.
template <class T>
struct List {
  const T* items = nullptr;
  size_t count = 0;

  constexpr List() = default;
  template <size_t kCount>
  constexpr List(const T (&array)[kCount]) : items(array), count(kCount) {}
  constexpr List(const T* first, size_t size) : items(first), count(size) {}

  constexpr size_t size() const { return count; }
  constexpr const T* begin() const { return items; }
  constexpr const T* end() const { return items + count; }
  constexpr const T& operator[](size_t index) const { return items[index]; }
};

class Modifier;

/// An attribute as a loop reads it. A choice is held as its position in AttributeRow::choices. For lists,
/// free strings and tensors, see attribute_array.h.
struct AttributeValue {
  int64_t integer = 0;
  float real = 0;
  const Modifier* modifier = nullptr;
};

/// One call of a loop: `rows` runs of `columns` consecutive elements. Inputs come before outputs.
struct LoopCall {
  std::byte* data[kMaxOperands];
  int64_t row_stride[kMaxOperands];  ///< Bytes from one row to the next; unread when there is one row.
  const AttributeValue* attributes;
  int64_t rows;
  /// The elements in a row, at least Loop::step. Vectors may overlap, which is unsafe in place: then pass a
  /// multiple of the step, and set `align_to` to -1.
  int64_t columns;
  uint32_t held;     ///< A bit per operand: an input is broadcast along each row; an output is discarded.
  int32_t align_to;  ///< The operand whose accesses are worth aligning, or -1.
  bool stream;       ///< Whether stores bypass the cache.
  bool prefetch;     ///< Whether the data is likely to miss the cache.
};

/// The most elements that any loop computes at a time; every step divides it.
inline constexpr int64_t kMaxLoopStep = 64;

/// In bytes.
inline constexpr int64_t kCacheLine = 64;

class RoutineCall;

using Routine = void (*)(RoutineCall&);

/// The code of one variant for one instruction set: a formula's loop, or a routine.
/// An empty one defers to the baseline's.
struct Loop {
  void (*run)(const LoopCall&) = nullptr;
  int64_t step = 1;
  /// To fold many 16-bit floats with one rounding: a loop from and to a float32 total, and one that ends it.
  const Loop* widened = nullptr;
  Routine routine = nullptr;
};

enum class ValueKind : int32_t { kTensor, kSequence, kAny, kMap };

template <class... Types>
constexpr uint32_t TypeSet(Types... types) {
  return ((1U << types) | ...);
}

struct OperandRow {
  const char* name;
  const char* type;         ///< A type variable or the name of an element type.
  uint32_t depends_on = 0;  ///< For an output, a bit per input that its formula reads.
  bool optional = false;
  bool host = false;      ///< Whether the input stays in the host's memory, whatever the device.
  bool variadic = false;  ///< Whether this last operand may be repeated.
  ValueKind kind = ValueKind::kTensor;
  uint32_t allowed_types = 0;       ///< A bit per element type, where the variants leave the type open.
  double default_value = 0;         ///< What a formula reads for an optional input that is left out.
  const char* attribute = nullptr;  ///< The name under which a node gives this input as an attribute...
  int32_t attribute_before = 0;     ///< ...in opsets before this one.
};

enum class AttributeKind : int32_t {
  kFloat,
  kInt,
  kBool,
  kChoice,
  kType,
  kModifier,
  kInts,
  kFloats,
  kStrings,
  kText,
  kTensor
};

/// The elements of an attribute: int64_t, float or std::string_view for a list, char for a free string, or
/// one Tensor.
struct AttributeArray {
  const void* data = nullptr;
  size_t size = 0;
};

struct AttributeRow {
  const char* name;
  AttributeKind kind;
  bool required = false;
  AttributeValue default_value = {};
  List<const char*> choices = {};
  bool ignore_case = false;
  List<int64_t> codes = {};  ///< A number that may stand for each choice.
  List<const char*> other_names = {};
  int32_t sets_operand = -1;  ///< The output of a formula whose element type this attribute chooses.
  AttributeArray default_array = {};

  constexpr bool is_array() const { return kind >= AttributeKind::kInts; }
};

/// One combination of element types.
struct VariantRow {
  ElementType main_type;  ///< The type that tuning keys and catalogues file it under.
  int32_t since;          ///< The first opset that allows it.
  const uint8_t* types;   ///< Of each operand; kUndefinedType for any of its `allowed_types`.
};

enum class Broadcast : int32_t {
  kMultidirectional,
  kUnidirectional,
  kNone,
  /// kUnidirectional, but a node's list attribute may also have the length of axis 1 of the first input. It
  /// then repeats along the elements in row-major order, as in ONNX Runtime.
  kFeatures,
};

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
  int64_t query_tile = 0;       ///< The queries that attention takes through the keys at a time; 0 elsewhere.

  bool operator==(const CpuTuning&) const = default;
};

struct CudaTuning {
  int64_t block_size;
  int64_t work_per_thread;  ///< Packs of 16 bytes, or tiles of a transposition, per thread.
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

/// An input of a routine's typical call. A dimension of -1 grows with the call.
struct SampleRow {
  /// Among the values, the length of the dimensions that grow.
  static constexpr int64_t kGrowing = INT64_MIN;

  bool given = false;
  List<int64_t> shape = {};
  List<int64_t> values = {};   ///< Arbitrary if empty.
  bool holds_indices = false;  ///< Whether its elements are random positions on a dimension that grows.
};

/// An attribute that a typical call does not leave at its default.
struct SampleAttribute {
  size_t position;
  AttributeValue value = {};
  AttributeArray array = {};
};

struct RoutineRow {
  Routine run = nullptr;  ///< Null if each variant's Loop has its own.
  /// These two are as op/contract.h describes them. Either may be null.
  void (*infer)(const ops::Inputs&, const AttributeValue*, ops::OutputFacts&) = nullptr;
  std::shared_ptr<const void> (*prepare)(const ops::Inputs&, const AttributeValue*, InstructionSet) = nullptr;
  bool takes_strides = false;
  bool is_random = false;
  bool reads_only_shapes = false;
  bool gives_tiles = false;  ///< Whether it offers its result to a TileConsumer.
  bool is_view = false;      ///< Whether its results are windows onto its first input. The next two imply it.
  bool permutes = false;     ///< Whether its result is its whole first input under other strides.
  bool reshapes = false;     ///< Whether its result is its whole first input, in order, under another shape.
  bool streams = false;      ///< Whether it stores a large first output past the cache.
  /// Whether its attribute `channels_last` moves axis 1 of its first input and its first output to the end.
  bool has_channels_last_form = false;
  /// Whether a model is refused as it loads if `infer` refuses what is known of the inputs then.
  bool checks_at_load = false;
  bool works_by_rows = false;   ///< Whether `infer` may tell its row axes.
  bool is_row_formula = false;  ///< It then takes any strides, for every input but a list of axes.
  List<const rowwise::Program*> programs = {};  ///< One for each variant, unless they stay in a library.
  List<size_t> prepacked_inputs = {};
  List<SampleRow> sample = {};        ///< Empty if there is nothing to measure.
  List<SampleRow> large_sample = {};  ///< The call on which the query tile is calibrated.
  List<SampleAttribute> sample_attributes = {};
  /// For each output of a gradient, the first that equals it whenever the two have one shape and type.
  List<int32_t> twins = {};
};

/// Where an older node's second input lines up with its first.
enum class OlderBroadcast : int32_t {
  kAsToday,
  kByAttributes,  ///< At the attribute `axis`, if `broadcast` is set and it is given.
  kByChannels,    ///< At axis 1.
};

/// The other ways in which a model may write an operator. onnx/node_forms.h rewrites them as it loads.
struct NodeForms {
  int32_t older_since = 0;  ///< The first opset before the row's own that it serves; 0 for none.
  List<const char*> older_ignored_attributes = {};
  OlderBroadcast older_broadcast = OlderBroadcast::kAsToday;
  /// Unless it is 0, a node may give several tensors for each input after this many, and for each output.
  size_t shared_inputs = 0;
};

class LibraryLink;

struct OperatorRow {
  const char* library;
  const char* name;
  const char* kernel;  ///< Unique in its library: older versions of an operator carry their opset.
  const char* doc;
  List<const char*> domains;
  int32_t since;
  List<OperandRow> inputs;
  List<OperandRow> outputs;
  List<AttributeRow> attributes = {};
  List<const char*> ignored_attributes = {};
  List<VariantRow> variants;
  /// For each instruction set, one loop per variant; null for a set that was not compiled.
  const Loop* loops[kInstructionSetCount] = {};
  Broadcast broadcast = Broadcast::kMultidirectional;
  TransposeRow transpose = {};
  const RoutineRow* routine = nullptr;  ///< Null for an elementwise operator.
  NodeForms node_forms = {};
  bool runs_on_cuda = false;
  const TuningRow* tuning;
  const LibraryLink* link = nullptr;  ///< Null unless the row comes from a loaded library.

  constexpr bool is_variadic() const { return inputs.size() > 0 && inputs[inputs.size() - 1].variadic; }
};

constexpr OperatorRow WithLoops(OperatorRow row, const Loop* const (&loops)[kInstructionSetCount]) {
  for (size_t index = 0; index < kInstructionSetCount; ++index) row.loops[index] = loops[index];
  return row;
}

}  // namespace opweave::runtime
