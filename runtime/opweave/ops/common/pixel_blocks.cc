#include "opweave/ops/common/pixel_blocks.h"

#include "opweave/base/strided_copy.h"
#include "opweave/microkernels/interleave.h"

namespace opweave::ops {
namespace {

/// Both images as windows of [batch, channels, height, block row, width, block column], with the channels
/// at the end if they are last.
struct BlockWindows {
  Window deep;
  Window wide;
  bool is_to_space;
};

Window ReshapedWindow(const TensorView& dense, std::initializer_list<int64_t> shape) {
  TensorView view = dense;
  view.dims = shape.begin();
  view.rank = static_cast<uint32_t>(shape.size());
  return Window(view);
}

/// With the channels first, a row of the wide image interleaves a row of each of `side` planes.
void InterleaveBlockColumns(const Context& context, const BlockWindows& windows) {
  const Dims shape = windows.wide.shape();
  const int64_t side = shape[5];
  const int64_t length = shape[4];
  const auto width = static_cast<int64_t>(ElementSize(windows.wide.view().element_type));
  const auto& interleave = microkernels::InterleaveFor(width, side, context.instruction_set());
  const Window& deep = windows.deep;
  context.TeamFor(deep.view()).ForRanges(ElementCount(shape.first(3)), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t plane = row / shape[2];
      const int64_t first = plane / shape[1] * deep.stride(0) + plane % shape[1] * deep.stride(1) +
                            row % shape[2] * deep.stride(2);
      for (int64_t block_row = 0; block_row < side; ++block_row) {
        std::byte* runs = deep.view().bytes() + (first + block_row * deep.stride(3)) * width;
        std::byte* joined = windows.wide.view().bytes() + (row * side + block_row) * length * side * width;
        if (windows.is_to_space) {
          interleave.join(runs, deep.stride(5) * width, joined, side, length);
        } else {
          interleave.split(joined, runs, deep.stride(5) * width, side, length);
        }
      }
    }
  });
}

/// With the channels last, a row of the deep image interleaves the pixels of a block. Apart, they are runs of
/// whole pixels.
void InterleaveBlockPixels(const Context& context, const BlockWindows& windows) {
  const Dims shape = windows.wide.shape();
  const int64_t side = shape[2];
  const int64_t channels = shape[5];
  const int64_t length = shape[3] * channels;
  const auto width = static_cast<int64_t>(ElementSize(windows.wide.view().element_type));
  const int64_t run_bytes = length * width;
  const int64_t row_bytes = side * side * run_bytes;
  const auto& interleave = microkernels::InterleaveFor(width, side * side, context.instruction_set());
  context.TeamFor(windows.wide.view()).ForRanges(shape[0] * shape[1], [&](int64_t begin, int64_t end) {
    const auto runs = context.Scratch<std::byte>(row_bytes);
    for (int64_t row = begin; row < end; ++row) {
      std::byte* deep = windows.deep.view().bytes() + row * row_bytes;
      std::byte* wide = windows.wide.view().bytes() + row * row_bytes;
      CopyAxis axes[] = {{side, side * run_bytes, side * run_bytes},
                         {side, run_bytes, channels * width},
                         {shape[3], channels * width, side * channels * width},
                         {channels, width, width}};
      if (windows.is_to_space) {
        interleave.split(deep, runs.data(), run_bytes, side * side, length);
        StridedCopy(runs.data(), wide, width, axes);
      } else {
        for (CopyAxis& axis : axes) std::swap(axis.source_stride, axis.target_stride);
        StridedCopy(wide, runs.data(), width, axes);
        interleave.join(runs.data(), run_bytes, deep, side * side, length);
      }
    }
  });
}

}  // namespace

void PixelBlocks::Describe(OutputFacts& outputs) const {
  const TensorView& x = inputs_[0];
  if (x.rank != 4) Fail("the input must have rank 4, but has shape ", DimsText(x.shape()));
  const int64_t unknown[] = {kUnknown, kUnknown};
  if (!inputs_.CanRead(1)) return outputs.Set(0, x.element_type, image_.With(kUnknown, unknown).view());
  const int64_t side = ReadInteger(inputs_, 1);
  if (side < 1 || side > INT32_MAX) Fail("blocksize must be from 1 to ", INT32_MAX, ", not ", side);
  const auto scaled = [&](int64_t length, int64_t factor, bool grows, const char* name) {
    if (!IsKnown(length)) return factor == 1 ? length : kUnknown;
    if (!grows && length % factor != 0)
      Fail("with blocksize ", side, ", the ", name, " must be a multiple of ", factor, ", not ", length);
    if (grows && length > INT64_MAX / factor) Fail("blocksize ", side, " makes the ", name, " too large");
    return grows ? length * factor : length / factor;
  };
  const int64_t spatial[] = {scaled(image_.spatial[0], side, is_to_space_, "height"),
                             scaled(image_.spatial[1], side, is_to_space_, "width")};
  const int64_t channels = scaled(image_.channels, side * side, !is_to_space_, "channels");
  outputs.Set(0, x.element_type, image_.With(channels, spatial).view());
}

void PixelBlocks::Run(const Context& context, Outputs& outputs) const {
  const int64_t side = ReadInteger(inputs_, 1);
  if (side == 1) return outputs.Share(0, 0);
  const TensorView y = outputs.Make(0);
  if (y.size() == 0) return;
  const int64_t n = image_.batch;
  const int64_t c = is_to_space_ ? image_.channels / side / side : image_.channels;
  const int64_t h = is_to_space_ ? image_.spatial[0] : image_.spatial[0] / side;
  const int64_t w = is_to_space_ ? image_.spatial[1] : image_.spatial[1] / side;
  const auto deep = [&](std::initializer_list<int64_t> shape, std::array<size_t, 6> order) {
    return ReshapedWindow(is_to_space_ ? inputs_[0] : y, shape).Permute(order);
  };
  const TensorView& wide = is_to_space_ ? y : inputs_[0];
  const BlockWindows windows =
      image_.is_channels_last
          ? BlockWindows{keeps_channels_together_ ? deep({n, h, w, side, side, c}, {0, 1, 3, 2, 4, 5})
                                                  : deep({n, h, w, c, side, side}, {0, 1, 4, 2, 5, 3}),
                         ReshapedWindow(wide, {n, h, side, w, side, c}), is_to_space_}
          : BlockWindows{keeps_channels_together_ ? deep({n, side, side, c, h, w}, {0, 3, 4, 1, 5, 2})
                                                  : deep({n, c, side, side, h, w}, {0, 1, 4, 2, 5, 3}),
                         ReshapedWindow(wide, {n, c, h, side, w, side}), is_to_space_};
  const int64_t ways = !image_.is_channels_last ? side : keeps_channels_together_ ? 0 : side * side;
  if (ways == 0 || ways > microkernels::kMaxInterleaved || y.element_type == kString) {
    CopyView((is_to_space_ ? windows.deep : windows.wide).view(),
             (is_to_space_ ? windows.wide : windows.deep).view(), context.TeamFor(y));
  } else if (image_.is_channels_last) {
    InterleaveBlockPixels(context, windows);
  } else {
    InterleaveBlockColumns(context, windows);
  }
}

}  // namespace opweave::ops
