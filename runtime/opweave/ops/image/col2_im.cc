#include "opweave/ops/image/col2_im.h"

#include "opweave/ops/common/images.h"
#include "opweave/routines/resampling/elements.h"

namespace opweave::ops {
namespace {

using microkernels::Matrix;

/// The window that would cut the image into these blocks.
routines::SlidingWindow WindowOfBlocks(const Col2ImOp::Attributes& attributes, const Inputs& inputs) {
  const FixedShape image = IntegerList(inputs, Col2ImOp::kImageShape).AsShape();
  const FixedShape block = IntegerList(inputs, Col2ImOp::kBlockShape).AsShape();
  if (!IsKnown(image.view()) || !IsKnown(block.view()) || image.rank == 0)
    Fail("image_shape ", ShapeText(image.view()), " and block_shape ", ShapeText(block.view()),
         " must list lengths");
  CheckedElementCount(image.view());
  CheckedElementCount(block.view());
  return SlideWindow({block.view(), attributes.strides, attributes.dilations, attributes.pads}, image.view());
}

/// Adds one tap of every block to some planes, which each have a row of both matrices. Integers are unsigned,
/// so that they wrap.
template <class T>
void AddTapOfBlocks(const routines::SlidingWindow& window, int64_t tap, const Matrix& blocks,
                    const Matrix& planes, int64_t count) {
  const auto& [depth, height, width] = window.axes;
  const int64_t tap_z = tap / width.kernel / height.kernel;
  const int64_t tap_y = tap / width.kernel % height.kernel;
  const routines::Interval slices = depth.OutputsOf(tap_z);
  const routines::Interval rows = height.OutputsOf(tap_y);
  const routines::Interval columns = width.OutputsOf(tap % width.kernel);
  const int64_t left = width.PlaceOf(columns.begin, tap % width.kernel);
  const int64_t stride = width.stride;
  const auto sum = [](StoredAs<T> a, StoredAs<T> b) {
    return static_cast<StoredAs<T>>(std::is_same_v<T, bool> ? a != 0 || b != 0 : a + b);
  };
  for (int64_t z = slices.begin; z < slices.end && columns.size() > 0; ++z) {
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      const int64_t source = (z * height.output + y) * width.output + columns.begin;
      const int64_t target =
          (depth.PlaceOf(z, tap_z) * height.input + height.PlaceOf(y, tap_y)) * width.input + left;
      for (int64_t plane = 0; plane < count; ++plane) {
        const auto* __restrict from = blocks.as<StoredAs<T>>() + plane * blocks.row_stride + source;
        auto* __restrict to = planes.as<StoredAs<T>>() + plane * planes.row_stride + target;
        // Two loops, so that the compiler vectorises the first.
        if (stride == 1) {
          for (int64_t x = 0; x < columns.size(); ++x) to[x] = sum(to[x], from[x]);
        } else {
          for (int64_t x = 0; x < columns.size(); ++x) to[x * stride] = sum(to[x * stride], from[x]);
        }
      }
    }
  }
}

auto TapAdderFor(int32_t type) {
  if (type == kBool) return AddTapOfBlocks<bool>;
  if (IsFloatType(type)) return type == kFloat64 ? AddTapOfBlocks<double> : AddTapOfBlocks<float>;
  if (ElementSize(type) <= 2)
    return ElementSize(type) == 1 ? AddTapOfBlocks<uint8_t> : AddTapOfBlocks<uint16_t>;
  return ElementSize(type) == 4 ? AddTapOfBlocks<uint32_t> : AddTapOfBlocks<uint64_t>;
}

}  // namespace

void Col2ImOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kInput];
  if (data.rank != 3) Fail("the input must have rank 3, but has shape ", DimsText(data.shape()));
  const int64_t rank = Merged(ListLength(inputs, kImageShape), ListLength(inputs, kBlockShape));
  if (!IsKnown(rank)) return outputs.SetRank(kOutput, data.element_type, kUnknown);
  FixedShape shape;
  shape.Append(data.dims[0]);
  if (!inputs.CanRead(kImageShape, kBlockShape)) {
    for (int64_t axis = 0; axis <= rank; ++axis) shape.Append(kUnknown);
    return outputs.Set(kOutput, data.element_type, shape.view());
  }
  const routines::SlidingWindow window = WindowOfBlocks(attributes, inputs);
  if (IsKnown(data.dims[1]) && data.dims[1] % window.taps() != 0)
    Fail("axis 1 of the input ", DimsText(data.shape()), " must be a multiple of a block's ", window.taps(),
         " elements");
  shape.Append(IsKnown(data.dims[1]) ? data.dims[1] / window.taps() : kUnknown);
  FixedShape blocks;
  for (size_t axis = 0; axis < window.rank; ++axis) {
    shape.Append(window[axis].input);
    blocks.Append(window[axis].output);
  }
  if (!MayEqual(data.dims[2], CheckedElementCount(blocks.view())))
    Fail("the image has ", ShapeText(blocks.view()), " blocks, but the input ", DimsText(data.shape()),
         " has ", data.dims[2]);
  outputs.Set(kOutput, data.element_type, shape.view());
}

void Col2ImOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  const TensorView& data = inputs[kInput];
  const TensorView image = outputs.Make(kOutput);
  if (image.size() == 0) return;
  const routines::SlidingWindow window = WindowOfBlocks(attributes, inputs);
  const int64_t blocks = window.output_pixels();
  const int64_t pixels = window.input_pixels();
  const int32_t type = data.element_type;
  const bool widens = type == kFloat16 || type == kBfloat16;
  const auto add_tap = TapAdderFor(type);
  const int64_t taps_per_check = DivideUp(int64_t{1} << 20, blocks);
  // Small planes go together, as many as stay in the cache.
  const int64_t together = 2048 / std::max(pixels, blocks) + 1;
  context.TeamFor(data.size() + image.size(), type)
      .ForRanges(image.size() / pixels, [&](int64_t begin, int64_t end) {
        const auto wide = context.Scratch<float>(widens ? together * (pixels + blocks) : 0);
        for (int64_t plane = begin; plane < end; plane += together) {
          const int64_t count = std::min(together, end - plane);
          const Matrix target = Matrix(image.data, type, pixels).From(plane);
          const Matrix totals = widens ? Matrix::Of(wide.data(), pixels) : target;
          std::fill_n(totals.data, count * pixels * totals.width, std::byte{0});
          for (int64_t tap = 0; tap < window.taps(); ++tap) {
            if (tap % taps_per_check == 0) context.CheckStop();
            const Matrix source = Matrix(data.data, type, window.taps() * blocks).From(plane, tap * blocks);
            const Matrix terms = widens ? Matrix::Of(wide.data() + together * pixels, blocks) : source;
            if (widens) routines::ConvertBlock(context, source, terms, count, blocks);
            add_tap(window, tap, terms, totals, count);
          }
          if (widens) routines::ConvertBlock(context, totals, target, count, pixels);
        }
      });
}

}  // namespace opweave::ops
