#include "opweave/ops/common/integer_products.h"

#include "opweave/ops/common/products.h"
#include "opweave/routines/matrix_shapes.h"
#include "opweave/routines/quantized/integer_planar.h"
#include "opweave/routines/quantized/small_products.h"
#include "opweave/routines/transposition.h"

namespace opweave::ops {
namespace {

using microkernels::Matrix;
using routines::IntegerFilters;

void CheckWeightZeros(const Inputs& inputs, const IntegerOperands& at, int64_t channels) {
  RequireZeroOf(inputs, at.b, at.b_zero);
  RequireLists(inputs, {at.b_zero}, channels);
}

/// Whether a zero point has one value for each column of each matrix of the right factor.
bool SpansBatch(Dims zeros, Dims factor) {
  if (factor.size() < 3 || zeros.size() != factor.size()) return false;
  FixedShape expected;
  expected.Append(factor);
  expected.dims[factor.size() - 2] = 1;
  return MayEqual(zeros, expected.view());
}

/// The zero points of one matrix of a batch: `count` of them from `first`, if there are more.
TensorView ZerosOfMatrix(const TensorView& zeros, int64_t first, const int64_t& count) {
  if (zeros.element_type == kUndefinedType || zeros.size() <= count) return zeros;
  return {zeros.bytes() + first, &count, nullptr, 1, zeros.element_type, Device::kCpu};
}

/// Whether check() returns without throwing. Infer reports the error later.
template <class Check>
bool Passes(const Check& check) {
  try {
    check();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

int64_t ColumnsOf(const Inputs& inputs, const IntegerOperands& at) {
  const Dims shape = inputs[at.b].shape();
  return shape.size() < 2 ? 1 : shape.last(2)[at.transposes_b ? 0 : 1];
}

FixedShape InferIntegerProduct(const Inputs& inputs, const IntegerOperands& at) {
  const FixedShape a = FactorShape(inputs[at.a].shape(), at.transposes_a);
  const FixedShape shape =
      InferProduct(inputs, a.view(), FactorShape(inputs[at.b].shape(), at.transposes_b).view(), at.b);
  RequireZeroOf(inputs, at.b, at.b_zero);
  if (!SpansBatch(inputs[at.b_zero].shape(), inputs[at.b].shape()))
    RequireLists(inputs, {at.b_zero}, ColumnsOf(inputs, at));
  if (at.a_zero == IntegerOperands::kAbsent || !inputs.Has(at.a_zero)) return shape;
  RequireZeroOf(inputs, at.a, at.a_zero);
  const int64_t zeros = CountOf(inputs[at.a_zero].shape());
  if (!MayEqual(zeros, 1) && !MayEqual(zeros, CountOf(a.view().first(a.rank - 1))))
    Fail(inputs.NameOf(at.a_zero), " must have one value, or one for each row, but has shape ",
         DimsText(inputs[at.a_zero].shape()));
  return shape;
}

std::optional<IntegerFilters> PackIntegerFactor(const Inputs& constants, const IntegerOperands& at,
                                                InstructionSet instruction_set) {
  if (constants[at.b].rank != 2 || constants[at.b].size() == 0 ||
      !Passes([&] { CheckWeightZeros(constants, at, ColumnsOf(constants, at)); }))
    return std::nullopt;
  const bool has_one_zero =
      constants[at.b_zero].element_type == kUndefinedType || constants[at.b_zero].size() == 1;
  if (!at.transposes_b && has_one_zero &&
      routines::IsTooShallowToPack(constants[at.b].dims[0], constants[at.b].dims[1], instruction_set))
    return std::nullopt;
  return IntegerFilters(Factor(constants[at.b], !at.transposes_b).view(), constants[at.b_zero], 1, {},
                        instruction_set, routines::Reuse::kOften);
}

void MultiplyIntegers(const Context& context, const IntegerFilters* prepacked, const Inputs& inputs,
                      const IntegerOperands& at, const TensorView& a, const TensorView& a_zero,
                      const routines::IntegerScales& scales, const TensorView& y) {
  if (y.size() == 0) return;
  const Tensor transposed_a = at.transposes_a ? context.CopyOf(Factor(a, true).view()) : Tensor();
  const routines::MatrixProduct product(at.transposes_a ? transposed_a.view() : a,
                                        Factor(inputs[at.b], at.transposes_b).view(), y);
  const routines::SmallIntegerProducts small{product, a_zero, inputs[at.b_zero], scales};
  if (prepacked == nullptr && SuitsSmallProducts(small, context.instruction_set()))
    return RunSmallProducts(context, small);
  for (int64_t matrix = 0; matrix < product.batch; ++matrix) {
    // With a depth of 0, the zero points have no effect.
    const auto first_line = [&](const Window& factor) {
      return product.depth > 0 ? product.OffsetOf(factor, matrix) / product.depth : 0;
    };
    std::optional<IntegerFilters> packed;
    if (prepacked == nullptr) {
      const int64_t shape[] = {product.columns, product.depth};
      const int64_t strides[] = {product.b.stride(product.batch_rank + 1),
                                 product.b.stride(product.batch_rank)};
      packed.emplace(TensorView{inputs[at.b].bytes() + product.OffsetOf(product.b, matrix), shape, strides, 2,
                                inputs[at.b].element_type, Device::kCpu},
                     ZerosOfMatrix(inputs[at.b_zero], first_line(product.b), product.columns), 1,
                     routines::InputOrder(), context.instruction_set(), routines::Reuse::kOnce);
    }
    routines::RunIntegerConvolution(
        context, {.filters = packed ? *packed : *prepacked,
                  .batch = product.rows,
                  .x = Matrix(product.a.view().bytes() + product.OffsetOf(product.a, matrix), a.element_type,
                              product.depth),
                  .x_zeros = ZerosOfMatrix(a_zero, first_line(product.a), product.rows),
                  .y = Matrix(y.data, y.element_type, product.columns).From(matrix * product.rows),
                  .scales = scales,
                  .consumer = product.batch == 1 ? context.Epilogue(product.columns) : nullptr});
  }
}

FixedShape InferIntegerConvolution(const ConvolutionSettings& settings, const Inputs& inputs,
                                   const IntegerOperands& at) {
  const FixedShape shape = InferConvolution(settings, inputs, at.b, inputs.size());
  CheckWeightZeros(inputs, at, inputs[at.b].dims[0]);
  RequireScalars(inputs, {at.a_zero});
  return shape;
}

std::optional<IntegerFilters> PackIntegerFilters(const ConvolutionSettings& settings, const Inputs& constants,
                                                 const IntegerOperands& at, InstructionSet instruction_set,
                                                 routines::Reuse reuse) {
  if (!Passes([&] {
        CheckWeightZeros(constants, at,
                         CheckFilters(constants, at.b, constants.size(), settings.groups, false));
      }) ||
      std::ranges::count(constants[at.b].shape().subspan(2), 0) > 0 || constants[at.b].dims[0] == 0)
    return std::nullopt;
  const Dims dilations = settings.window.dilations;
  return IntegerFilters(constants[at.b], constants[at.b_zero], settings.groups,
                        {.joins_taps = settings.groups == 1 && (dilations.empty() || dilations.back() == 1),
                         .is_planar = !settings.channels_last},
                        instruction_set, reuse);
}

void ConvolveIntegers(const Context& context, const ConvolutionSettings& settings,
                      const IntegerFilters* prepacked, const Inputs& inputs, const IntegerOperands& at,
                      const routines::IntegerScales& scales, const TensorView& y) {
  if (y.size() == 0) return;
  const routines::SlidingWindow window =
      Simplified(WindowOf(settings, ImageShape(inputs, at.a, settings.channels_last), inputs[at.b].shape()));
  const auto packed =
      prepacked == nullptr
          ? PackIntegerFilters(settings, inputs, at, context.instruction_set(), routines::Reuse::kOnce)
          : std::nullopt;
  const IntegerFilters& filters = packed ? *packed : *prepacked;
  if (!settings.channels_last &&
      routines::TryWithChannelsFirst(context, {filters, window, inputs[at.a], inputs[at.a_zero], scales, y}))
    return;
  const Window source = routines::WithChannelsLast(inputs[at.a], settings.channels_last);
  const Window target = routines::WithChannelsLast(y, settings.channels_last);
  const auto dense_copy_for = [&](const Window& image) {
    return routines::IsRowMajor(image.view()) ? Tensor()
                                              : context.NewTensor(image.view().element_type, image.shape());
  };
  Tensor x_copy = dense_copy_for(source);
  const bool is_y_channels_first = !routines::IsRowMajor(target.view()) && routines::IsRowMajor(y) &&
                                   routines::WritesChannelsFirst(filters, window);
  Tensor y_copy = is_y_channels_first ? Tensor() : dense_copy_for(target);
  if (x_copy.size() > 0)
    routines::CopyTransposing(source.view(), x_copy.view(), context.instruction_set(),
                              context.TeamFor(x_copy.view()));
  routines::RunIntegerConvolution(
      context, {.filters = filters,
                .window = window,
                .batch = y.dims[0],
                .x = Matrix(x_copy.size() > 0 ? x_copy.data() : inputs[at.a].data, inputs[at.a].element_type,
                            filters.inputs()),
                .x_zeros = inputs[at.a_zero],
                .y = Matrix(y_copy.size() > 0 ? y_copy.data() : y.data, y.element_type, filters.outputs()),
                .scales = scales,
                .consumer = settings.channels_last ? context.Epilogue(filters.outputs()) : nullptr,
                .is_y_channels_first = is_y_channels_first});
  if (y_copy.size() > 0)
    routines::CopyTransposing(y_copy.view(), target.view(), context.instruction_set(), context.TeamFor(y));
  x_copy.Release();
  y_copy.Release();
}

}  // namespace opweave::ops
