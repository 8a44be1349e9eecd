/* An operator library of format 1, written out in C and apart from opweave's headers. Every later release
   must load it as it is. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef FORMAT
#define FORMAT 1
#endif

typedef struct { const void* items; size_t count; } List;
typedef struct { int64_t integer; float real; const void* modifier; } Attribute;
typedef struct {
  char* data[16]; int64_t row_stride[16]; const Attribute* attributes; int64_t rows, columns;
  uint32_t held; int32_t align_to; bool stream, prefetch;
} LoopCall;
typedef struct { void (*run)(const LoopCall*); int64_t step; const void *widened, *body, *routine, *pack; } Loop;
typedef struct {
  const char *name, *type; uint32_t depends_on; bool optional, host, variadic; int32_t kind;
  uint32_t allowed_types; double default_value; const char* attribute; int32_t attribute_before;
} Operand;
typedef struct {
  const char* name; int32_t kind; bool required; Attribute default_value; List choices; bool ignore_case;
  List codes, other_names; int32_t sets_operand;
} AttributeRow;
typedef struct { int32_t main_type, since; uint8_t types[16]; } Variant;
typedef struct { const char* profile; uint32_t abi; int64_t cpu[3][4], cuda[3][2]; } Tuning;
typedef struct {
  uint32_t struct_size; const char *library, *name, *kernel, *doc; List domains; int32_t since;
  List inputs, outputs, attributes, ignored_attributes, variants; const Loop* loops[4]; int32_t broadcast;
  struct { List permutation; int32_t when; } transpose; const void *rule, *routine; bool runs_on_cuda;
  const Tuning* tuning; const void* link;
} Row;
typedef struct { void* data; const int64_t *dims, *strides; uint32_t rank; int32_t type, device; } View;
typedef struct {
  uint32_t struct_size, threads; const View* inputs; size_t input_count; const Attribute* attributes;
  int32_t instruction_set, device; struct { void* handle; int32_t device; } stream; void* context;
  int32_t (*get_output)(void*, size_t, int32_t, const int64_t*, size_t, View*);
  void* run_tasks; void (*report)(void*, const char*);
} Call;

static void AddOffset(const LoopCall* call) {
  for (int64_t row = 0; row < call->rows; ++row) {
    const float* x = (const float*)(call->data[0] + (row ? row * call->row_stride[0] : 0));
    float* y = (float*)(call->data[1] + (row ? row * call->row_stride[1] : 0));
    for (int64_t i = 0; i < call->columns; ++i) y[i] = x[call->held & 1 ? 0 : i] + call->attributes[1].real;
  }
}

static int32_t RunRank(const Row* row, const Call* call) {
  View y;
  if (call->inputs[0].rank == 0) return call->report(call->context, row->doc), 1;
  if (call->get_output(call->context, 0, 1, NULL, 0, &y) != 0) return 1;
  *(float*)y.data = (float)call->inputs[0].rank + call->attributes[1].real;
  return 0;
}

static const char* kDomain = "com.example.pinned";
static const Operand kInput = {"x", "float32"}, kOutput = {"y", "float32", 1};
static const AttributeRow kAttributes[] = {{"unused", 1, .sets_operand = -1},
                                           {"offset", 0, false, {.real = 2}, .sets_operand = -1}};
static const Variant kVariant = {1, 1, {1, 1}};
static const Loop kLoop = {AddOffset, 1};
static const Tuning kTuning = {"pinned", 1, {{4096, 4096, 4096}, {0, 64, 0}, {4096, 4096, 4096}}};

#define ROW(name, doc, loop, routine)                                                                       \
  {sizeof(Row), "pinned", name, name, doc, {&kDomain, 1}, 1, {&kInput, 1}, {&kOutput, 1}, {kAttributes, 2}, \
   {0}, {&kVariant, 1}, {loop}, 0, {{0}, -1}, NULL, routine, false, &kTuning}
static const Row kOffset = ROW("PinnedOffset", "Adds.", &kLoop, NULL);
static const Row kRank = ROW("PinnedRank", "a scalar has no axes", NULL, "opaque");
static const Row* kRows[] = {&kOffset, &kRank};

const struct {
  uint32_t struct_size, format; List rows; int32_t (*run)(const Row*, const Call*); void* instruction_set;
} opweave_operator_library = {40, FORMAT, {kRows, 2}, RunRank};
