#include "opweave/routines/normalization.h"

#include <vector>

#include "opweave/base/convert.h"
#include "opweave/base/error.h"
#include "opweave/memory/scratch.h"
#include "opweave/routines/arguments.h"

namespace opweave::routines {
namespace {

/// Between dense tensors of floats, one element at a time.
void ConvertFloats(const TensorView& source, const TensorView& target) {
  const auto visit_float = [](int32_t type, const auto& visit) {
    VisitElementType(type, [&]<class T>(std::type_identity<T>) {
      if constexpr (std::floating_point<scalar::Computed<T>>) visit(T{});
    });
  };
  visit_float(source.element_type, [&]<class From>(From) {
    visit_float(target.element_type, [&]<class To>(To) {
      for (int64_t at = 0; at < source.size(); ++at)
        target.as<To>()[at] = scalar::Convert<To>(source.as<From>()[at]);
    });
  });
}

/// Holds the copies that an unusual call needs.
class Temporaries {
 public:
  TensorView Like(const TensorView& view, int32_t type) {
    return Keep(Tensor(type, Shape(view.dims, view.dims + view.rank)));
  }

  TensorView InType(const TensorView& view, int32_t type) {
    if (view.element_type == type) return view;
    const TensorView converted = Like(view, type);
    ConvertFloats(view, converted);
    return converted;
  }

  /// A scale or bias as one row for all, or else as one for each. Returns the elements between rows.
  int64_t AsRows(TensorView& view, Dims shape, size_t axis) {
    while (view.rank > shape.size() - axis && view.dims[0] == 1) ++view.dims, --view.rank;
    const Dims row = shape.subspan(axis);
    const bool is_shared = view.rank <= row.size();
    if (view.size() != ElementCount(is_shared ? row : shape))
      view = Keep(Tensor::CopyOf(Window(view).BroadcastTo(is_shared ? row : shape).view()));
    return is_shared ? 0 : ElementCount(row);
  }

 private:
  TensorView Keep(Tensor tensor) { return tensors_.emplace_back(std::move(tensor)).view(); }

  std::vector<Tensor> tensors_;
};

}  // namespace

void Normalize(RoutineCall& call, bool centres, const NormalizeKernels& kernels) {
  const auto [signed_axis, given_stash_type] = call.Integers<2>();
  // Some exporters write 0, which ONNX Runtime reads as the default.
  const int64_t stash_type = given_stash_type != kUndefinedType ? given_stash_type : int64_t{kFloat32};
  const Dims shape = call.input(0).shape();
  const size_t axis = NormalAxis(signed_axis, shape.size());
  const bool has_bias = centres && call.Has(2);
  for (size_t input = 1; input < (has_bias ? 3 : 2); ++input) {
    if (!BroadcastsTo(call.input(input).shape(), shape))
      Fail("cannot broadcast ", call.NameOf(input), " ", ShapeText(call.input(input).shape()), " to ",
           ShapeText(shape));
  }
  if (has_bias && call.input(2).element_type != call.input(1).element_type) {
    Fail("inputs ", call.NameOf(1), " (", ElementTypeName(call.input(1).element_type), ") and ",
         call.NameOf(2), " (", ElementTypeName(call.input(2).element_type), ") must have the same type");
  }
  if (!IsFloatType(stash_type))
    Fail("stash_type must be a type of float, not ", ElementTypeName(static_cast<int32_t>(stash_type)));

  const int64_t row_count = ElementCount(shape.first(axis));
  FixedShape per_row;
  for (per_row.Append(shape.first(axis)); per_row.rank < shape.size();) per_row.Append(1);
  const TensorView target = call.Output(0, call.input(1).element_type, shape);
  const auto statistic = [&, type = static_cast<int32_t>(stash_type)](size_t output) {
    return call.Wants(output) ? call.Output(output, type, per_row.view()) : TensorView{};
  };
  const TensorView statistics[] = {centres ? statistic(1) : TensorView{}, statistic(centres ? 2 : 1)};

  Temporaries temporaries;
  NormalizeRows kernel = target.element_type == kFloat32 ? kernels.to_float32 : nullptr;
  if (target.element_type == call.input(0).element_type) kernel = kernels.same_type;
  const bool through_float64 = kernel == nullptr;
  if (through_float64) kernel = kernels.in_float64;
  const auto as_read = [&](size_t input) {
    return through_float64 ? temporaries.InType(call.input(input), kFloat64) : call.input(input);
  };
  const TensorView y = through_float64 ? temporaries.Like(target, kFloat64) : target;
  TensorView scale = as_read(1);
  TensorView bias = has_bias ? as_read(2) : TensorView{};
  const int64_t scale_stride = temporaries.AsRows(scale, shape, axis);
  const int64_t bias_stride = has_bias ? temporaries.AsRows(bias, shape, axis) : 0;
  TensorView found[2] = {};
  for (size_t index = 0; index < 2; ++index) {
    if (statistics[index].element_type != kUndefinedType)
      found[index] = temporaries.Like(statistics[index], kFloat32);
  }
  const RowsToNormalize rows{as_read(0).data,
                             y.data,
                             ElementCount(shape.subspan(axis)),
                             scale.data,
                             scale_stride,
                             bias.data,
                             bias_stride,
                             call.attributes()[2].real,
                             found[0].as<float>(),
                             found[1].as<float>()};
  if (rows.length == 0 && call.output_count() == 1) return;
  call.TeamFor(target).ForRanges(row_count, [&](int64_t begin, int64_t end) { kernel(rows, begin, end); });
  if (through_float64) ConvertFloats(y, target);
  for (size_t index = 0; index < 2; ++index) {
    if (statistics[index].element_type != kUndefinedType) ConvertFloats(found[index], statistics[index]);
  }
}

}  // namespace opweave::routines
