// Every built-in row, converted to a library's format and back. tests/compatibility pins the format itself.
#include <bit>
#include <tuple>

#include "opweave/abi/exported_row.h"
#include "opweave/abi/imported_row.h"
#include "opweave/opweave.h"
#include "support/assertions.h"

namespace opweave::runtime {
namespace {

template <class T>
std::vector<T> Elements(List<T> list) {
  return {list.begin(), list.end()};
}

auto Members(const OperandRow& row) {
  return std::tuple(row.name, row.type, row.depends_on, row.optional, row.host, row.variadic, row.kind,
                    row.allowed_types, std::bit_cast<uint64_t>(row.default_value), row.attribute,
                    row.attribute_before);
}

auto Members(const AttributeRow& row) {
  return std::tuple(row.name, row.kind, row.required, row.default_value.integer,
                    std::bit_cast<uint32_t>(row.default_value.real), Elements(row.choices), row.ignore_case,
                    Elements(row.codes), Elements(row.other_names), row.sets_operand);
}

auto Members(const VariantRow& row) { return std::tuple(row.main_type, row.since); }

auto Members(const CudaTuning& values) { return std::tuple(values.block_size, values.work_per_thread); }

auto Members(const TuningRow& row) {
  return std::tuple(row.profile, row.abi, row.cpu.defaults, row.cpu.minimum, row.cpu.maximum,
                    Members(row.cuda.defaults), Members(row.cuda.minimum), Members(row.cuda.maximum));
}

auto Members(const OperatorRow& row) {
  return std::tuple(row.library, row.name, row.kernel, row.doc, Elements(row.domains), row.since,
                    Elements(row.ignored_attributes), row.broadcast, Elements(row.transpose.permutation),
                    row.transpose.when, Members(*row.tuning));
}

template <class T>
void ExpectSameRows(List<T> actual, List<T> expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t index = 0; index < actual.size(); ++index)
    EXPECT_EQ(Members(actual[index]), Members(expected[index]));
}

void ExpectSameLoops(const Loop* actual, const Loop* expected, size_t count) {
  ASSERT_EQ(actual == nullptr, expected == nullptr);
  for (size_t index = 0; actual != nullptr && index < count; ++index) {
    EXPECT_EQ(actual[index].run, expected[index].run);
    EXPECT_EQ(actual[index].step, expected[index].step);
    ExpectSameLoops(actual[index].widened, expected[index].widened, 2);
  }
}

TEST(LibraryFormat, LosesNothingThatAHostReads) {
  kernel::RegisterKernelFunctions();
  const format_2::LibraryTable table;
  size_t checked = 0;
  for (const DispatchEntry* entry : KernelDispatchTable().Entries()) {
    if (entry->row == nullptr) continue;
    const OperatorRow& original = *entry->row;
    SCOPED_TRACE(original.kernel);
    const ExportedRow exported(original);
    const ImportedRow imported(table, exported);
    const OperatorRow& row = imported.row();
    EXPECT_EQ(Members(row), Members(original));
    ExpectSameRows(row.inputs, original.inputs);
    ExpectSameRows(row.outputs, original.outputs);
    ExpectSameRows(row.attributes, original.attributes);
    ExpectSameRows(row.variants, original.variants);
    const size_t operands = original.inputs.size() + original.outputs.size();
    for (size_t index = 0; index < row.variants.size(); ++index) {
      EXPECT_EQ(Elements(List(row.variants[index].types, operands)),
                Elements(List(original.variants[index].types, operands)));
    }
    for (size_t set = 0; set < kInstructionSetCount; ++set)
      ExpectSameLoops(row.loops[set], original.loops[set], original.variants.size());
    const bool is_formula = original.routine == nullptr;
    EXPECT_EQ(row.routine == nullptr, is_formula);
    EXPECT_EQ(row.runs_on_cuda, original.runs_on_cuda);
    ++checked;
  }
  EXPECT_GT(checked, 0U);
}

}  // namespace
}  // namespace opweave::runtime
