/* An operator library of format 2, written out in C and apart from opweave's headers. Every later release
   must load it as it is. It has the table of format 1 too, which a host that knows both passes over. */
#include "format_1_library.c"

typedef struct { Row base; List types, default_arrays; uint64_t traits; List sample; const void* gradient; } Row2;
typedef struct { Call base; int64_t tuning[4]; } Call2;
typedef struct {
  uint32_t struct_size; const View* inputs; size_t input_count; const Attribute* attributes; void* context;
  void (*describe_output)(void*, size_t, int32_t, const int64_t*, int64_t);
  void (*report)(void*, const char*); size_t* row_axes;
} InferCall;

static const List* ShapeOf(const Attribute* attributes) { return (const List*)attributes[0].integer; }

static int32_t InferFill(const Row2* row, const InferCall* call) {
  const List* shape = ShapeOf(call->attributes);
  if (call->inputs[0].rank != 0) return call->report(call->context, row->base.doc), 1;
  call->describe_output(call->context, 0, 1, shape->items, (int64_t)shape->count);
  return 0;
}

static int32_t RunFill(const Row2* row, const Call2* call) {
  const List* shape = ShapeOf(call->base.attributes);
  View y;
  int64_t count = 1;
  if (call->base.struct_size < sizeof(Call2) || call->tuning[1] != 4096) return 2;
  if (call->base.inputs[0].rank != 0) return call->base.report(call->base.context, row->base.doc), 1;
  if (call->base.get_output(call->base.context, 0, 1, shape->items, shape->count, &y) != 0) return 1;
  for (uint32_t axis = 0; axis < y.rank; ++axis) count *= y.dims[axis];
  while (count-- > 0) ((float*)y.data)[count] = *(const float*)call->base.inputs[0].data;
  return 0;
}

static const int64_t kShape[] = {1, 2};
static const List kDefaultShape = {kShape, 2};
static const AttributeRow kShapeAttribute = {"shape", 6, .sets_operand = -1};
static const uint8_t kTypes[] = {1, 1};
static const uint8_t* kTypesOfVariant = kTypes;
static const Row2 kFill = {
    {sizeof(Row2), "pinned", "PinnedFill", "PinnedFill", "x must be a scalar", {&kDomain, 1}, 1, {&kInput, 1},
     {&kOutput, 1}, {&kShapeAttribute, 1}, {0}, {&kVariant, 1}, {0}, 0, {{0}, -1}, NULL, "opaque", false, &kTuning},
    {&kTypesOfVariant, 1}, {&kDefaultShape, 1}, /*traits=*/1};
static const Row2* kRows2[] = {&kFill};

const struct {
  uint32_t struct_size, format; List rows; int32_t (*run)(const Row2*, const Call2*); void* instruction_set;
  int32_t (*infer)(const Row2*, const InferCall*); List specs;
} opweave_operator_library_2 = {64, 2, {kRows2, 1}, RunFill, NULL, InferFill};
