#include "support/template_cases.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "opweave/base/error.h"
#include "opweave/base/sample_data.h"

namespace opweave::testing {
namespace {

using namespace runtime;

/// Operators that share a kernel share its tuning profile.
bool IsOf(const OperatorRow& row, std::string_view profile) { return row.tuning->profile == profile; }

Tensor ListOf(const Shape& values) { return Tensor::From<int64_t>({std::ssize(values)}, values); }

class CaseMaker {
 public:
  CaseMaker(const OperatorRow& row, int32_t type, Sizes sizes)
      : row_(row), type_(type), realistic_(sizes == Sizes::kRealistic) {}

  std::vector<OperatorCase> Make() && {
    if (IsOf(row_, "swap_halves")) AddSwaps();
    if (IsOf(row_, "scatter_into_zeros")) AddScatters();
    if (IsOf(row_, "transpose_cast") || IsOf(row_, "fill_triangles")) AddMatrices();
    if (cases_.empty()) Fail("there are no cases for the routine of ", row_.name);
    return std::move(cases_);
  }

 private:
  static bool IsLarge(const Shape& shape) { return ElementCount(shape) > 200'000; }

  Tensor Random(const Shape& shape) {
    if (IsLarge(shape)) return SampleTensor(type_, shape, random_());
    Tensor tensor = TightTensor(type_, shape, random_() % 3);
    FillRandomly(tensor, random_);
    return tensor;
  }

  void Add(const Shape& shape, std::vector<AttributeValue> attributes, std::vector<Tensor> inputs) {
    const std::string first = attributes.empty() ? "" : Concat(", attribute ", attributes[0].integer);
    cases_.push_back(
        {ShapeText(shape) + first, std::move(attributes), {}, std::move(inputs), IsLarge(shape)});
  }

  void AddSwaps() {
    for (const Shape& shape :
         {Shape{2}, {0, 4}, {3, 0}, {5, 6}, {2, 3, 14}, {7, 64}, {9, 128}, {3, 130}, {2, 1402}}) {
      Add(shape, {{.integer = 0}}, {Random(shape), ListOf({shape.back() / 2, shape.back() / 2})});
      Add(shape, {{.integer = 1}}, {Random(shape), Tensor()});
    }
    if (realistic_) Add({2, 4, 1024, 128}, {{.integer = 1}}, {Random({2, 4, 1024, 128}), Tensor()});
  }

  void AddScatter(const Shape& shape, Shape rows, int64_t depth, int64_t reduction) {
    Shape updates = rows;
    updates.insert(updates.end(), shape.begin() + depth, shape.end());
    rows.push_back(depth);
    Tensor indices(kInt64, rows);
    for (int64_t index = 0; index < indices.size(); ++index) {
      const int64_t length = shape[index % depth];
      indices.mutable_values<int64_t>()[index] = static_cast<int64_t>(random_() % (2 * length)) - length;
    }
    std::vector<AttributeValue> attributes = {
        {.integer = reduction}, {.integer = reduction % 2}, {.integer = reduction % 3 - 1}};
    attributes.resize(row_.attributes.size());
    // Sums of random bits are mostly NaN, which would hide the order of the additions.
    Add(shape, attributes,
        {ListOf(shape), indices,
         ElementCount(rows) > 50 ? SampleTensor(type_, updates, 1) : Random(updates)});
  }

  void AddScatters() {
    for (int64_t reduction = 0; reduction < 5; ++reduction) {
      AddScatter({}, {3}, 0, reduction);
      AddScatter({4, 3}, {2}, 0, reduction);
      AddScatter({4, 0}, {3}, 1, reduction);
      AddScatter({4, 5}, {0}, 1, reduction);
      AddScatter({6, 37}, {}, 1, reduction);
      AddScatter({9, 128}, {2, 70}, 1, reduction);
      AddScatter({3, 4101}, {4}, 1, reduction);
      AddScatter({70, 131}, {400}, 2, reduction);
      AddScatter({3, 2, 1, 2, 2, 3, 2, 5}, {5, 3}, 7, reduction);
    }
    // CUDA sorts a few thousand indices in one block, and more in passes over several.
    AddScatter({300, 2}, {9001}, 1, 1);
    if (!realistic_) return;
    AddScatter({1500, 4096}, {2, 1024}, 1, 1);
    for (const int64_t reduction : {0, 1}) AddScatter({400, 301, 3}, {250'007}, 2, reduction);
  }

  void AddMatrices() {
    std::vector<Shape> shapes = {{0, 3}, {3, 0},   {1, 1},   {1, 300},  {300, 1},
                                 {7, 9}, {64, 72}, {72, 65}, {131, 264}};
    if (realistic_) shapes.push_back({4097, 1023});
    for (const Shape& shape : shapes) {
      Add(shape, {},
          IsOf(row_, "transpose_cast") ? std::vector{Random(shape)}
                                       : std::vector{ListOf(shape), Random({3})});
    }
  }

  const OperatorRow& row_;
  int32_t type_;
  bool realistic_;
  std::mt19937_64 random_{3};
  std::vector<OperatorCase> cases_;
};

Tensor SwappedHalves(const Tensor& x, std::string_view side) {
  Tensor y(x.element_type(), x.shape());
  const int64_t half = x.shape().back() / 2;
  for (int64_t index = 0; index < y.size(); ++index) {
    const bool in_first_half = index / half % 2 == 0;
    CopyElement(x, in_first_half ? index + half : index - half, y, index);
    if (in_first_half == (side == "right")) static_cast<uint8_t*>(ElementAt(y, index + 1))[-1] ^= 0x80;
  }
  return y;
}

float Combined(std::string_view reduction, float total, float update) {
  if (reduction == "add") return total + update;
  if (reduction == "mul") return total * update;
  if (std::isnan(total) || std::isnan(update)) return NAN;
  return (reduction == "min" ? total < update : total > update) ? total : update;
}

Tensor Scattered(const OperatorCase& given, std::string_view reduction) {
  const Shape shape = ValuesOf<int64_t>(given.inputs[0]);
  const Shape& index_shape = given.inputs[1].shape();
  const Tensor& updates = given.inputs[2];
  const int64_t depth = index_shape.back();
  const int64_t slice = ElementCount(Dims(shape).subspan(depth));
  std::vector<double> totals(ElementCount(shape));
  Tensor last = Reals(updates.element_type(), shape, totals);
  for (int64_t row = 0; row < ElementCount(Dims(index_shape).first(index_shape.size() - 1)); ++row) {
    const auto indices = given.inputs[1].values<int64_t>().subspan(row * depth, depth);
    if (given.attributes.size() > 2 &&
        std::count(indices.begin(), indices.end(), given.attributes[2].integer) > 0)
      continue;
    int64_t target = 0;
    for (int64_t axis = 0; axis < depth; ++axis)
      target = target * shape[axis] + (indices[axis] + shape[axis]) % shape[axis];
    for (int64_t column = 0; column < slice; ++column) {
      double& total = totals[target * slice + column];
      total = Combined(reduction, static_cast<float>(total),
                       static_cast<float>(RealAt(updates, row * slice + column)));
      CopyElement(updates, row * slice + column, last, target * slice + column);
    }
  }
  return reduction == "none" ? last : Reals(updates.element_type(), shape, totals);
}

Tensor TransposedAndCast(const Tensor& x, int32_t type) {
  const int64_t rows = x.shape()[0];
  const int64_t columns = x.shape()[1];
  std::vector<double> values(x.size());
  for (int64_t index = 0; index < x.size(); ++index)
    values[index % columns * rows + index / columns] = RealAt(x, index);
  return Reals(type, {columns, rows}, values);
}

Tensor Triangles(const Shape& shape, const Tensor& values) {
  Tensor y(values.element_type(), shape);
  for (int64_t index = 0; index < y.size(); ++index) {
    CopyElement(values, 1 + std::clamp<int64_t>(index % shape[1] - index / shape[1], -1, 1), y, index);
  }
  return y;
}

}  // namespace

bool HasTemplateCases(const OperatorRow& row) {
  return row.routine != nullptr && (!row.routine->is_row_formula || IsOf(row, "swap_halves"));
}

std::vector<OperatorCase> MakeTemplateCases(const OperatorRow& row, const VariantRow& variant, Sizes sizes) {
  return CaseMaker(row, variant.main_type, sizes).Make();
}

void CheckTemplate(const OperatorRow& row, size_t variant, const std::vector<NamedRunner>& runners,
                   Sizes sizes) {
  const int32_t type = row.variants[variant].types[row.inputs.size()];
  size_t offset = 0;
  for (const OperatorCase& given : MakeTemplateCases(row, row.variants[variant], sizes)) {
    const std::string_view choice =
        given.attributes.empty() ? "" : row.attributes[0].choices[given.attributes[0].integer];
    Tensor expected;
    if (IsOf(row, "swap_halves")) expected = SwappedHalves(given.inputs[0], choice);
    if (IsOf(row, "scatter_into_zeros")) expected = Scattered(given, choice);
    if (IsOf(row, "transpose_cast")) expected = TransposedAndCast(given.inputs[0], type);
    if (IsOf(row, "fill_triangles"))
      expected = Triangles(ValuesOf<int64_t>(given.inputs[0]), given.inputs[1]);
    const bool computes =
        IsOf(row, "transpose_cast") || (IsOf(row, "scatter_into_zeros") && choice != "none");
    for (const NamedRunner& runner : runners) {
      const Tensor actual = TightTensor(type, expected.shape(), offset++ % 5);
      runner.run(given.inputs, given.attributes.data(), {actual});
      if (IdenticalTensors(actual, expected)) continue;
      for (int64_t index = 0; index < actual.size(); ++index) {
        if (std::memcmp(ElementAt(actual, index), ElementAt(expected, index), ElementSize(type)) == 0)
          continue;
        if (computes && std::isnan(RealAt(actual, index)) && std::isnan(RealAt(expected, index))) continue;
        Fail(runner.name, ", ", given.description, ": element ", index, " is ", TextAt(actual, index),
             ", not ", TextAt(expected, index));
      }
    }
  }
}

}  // namespace opweave::testing
