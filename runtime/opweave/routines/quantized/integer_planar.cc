#include "opweave/routines/quantized/integer_planar.h"

#include "opweave/routines/convolution/driver.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;

/// Rescales some consecutive totals of one channel, as if they were rows of columns with the same lists.
void RescaleRun(const microkernels::QuantizationMicrokernels& conversions, const float* totals, int64_t count,
                const microkernels::Rescaling& channel, Matrix y) {
  constexpr int64_t kColumns = kSpareElements;
  int32_t offsets[kColumns];
  float scales[kColumns];
  float bias[kColumns];
  std::ranges::fill(offsets, *channel.offsets);
  std::ranges::fill(scales, *channel.scales);
  std::ranges::fill(bias, *channel.bias);
  y.row_stride = kColumns;
  const microkernels::Rescaling rescaling{y, offsets, scales, bias, channel.zero};
  const int64_t whole = count / kColumns;
  conversions.rescale(Matrix::Of(totals, kColumns), whole, kColumns, rescaling);
  float rest[kColumns] = {};
  std::copy(totals + whole * kColumns, totals + count, rest);
  conversions.rescale(Matrix::Of(rest, kColumns), 1, count % kColumns, rescaling.From(whole, 0));
}

void ConvolveImages(const ops::Context& context, const IntegerFilters& filters, const SlidingWindow& window,
                    const TensorView& x, int32_t x_zero, const IntegerScales& scales, const TensorView& y) {
  const auto& conversions = microkernels::QuantizationFor(context.instruction_set());
  Tensor inputs = context.NewTensor(kFloat32, x.shape());
  const float one = 1;
  const auto zero = static_cast<float>(x_zero);
  context.TeamFor(inputs.view()).ForRanges(x.size(), [&](int64_t begin, int64_t end) {
    conversions.dequantize(x.bytes() + begin, x.element_type, end - begin, {&one, &zero},
                           inputs.view().as<float>() + begin);
  });

  // Results of the totals' width replace them.
  const bool is_in_place = ElementSize(y.element_type) == sizeof(float);
  Tensor memory = is_in_place ? Tensor() : context.NewTensor(kFloat32, y.shape());
  float* const totals = is_in_place ? y.as<float>() : memory.view().as<float>();
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  RunConvolution(context, {.filters = *filters.as_floats(), .window = window},
                 {.x = inputs.view(),
                  .residual = {},
                  .y = {totals, y.dims, nullptr, y.rank, kFloat32, Device::kCpu},
                  .are_channels_last = false,
                  .is_output = false});
  inputs.Release();

  const Matrix results(y.data, y.element_type, 0);
  const ColumnLists lists(scales, filters.outputs(), results, context.instruction_set());
  const int64_t pixels = window.output_pixels();
  context.TeamFor(y.size(), kFloat32).ForRanges(y.size(), [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t plane = begin / pixels;
      const int64_t count = std::min(end, (plane + 1) * pixels) - begin;
      RescaleRun(conversions, totals + begin, count, lists.rescaling().From(0, plane % filters.outputs()),
                 results.From(0, begin));
      begin += count;
    }
  });
  memory.Release();
}

}  // namespace

bool SuitsPlanarFloats(const IntegerFilters& filters, const SlidingWindow& window) {
  const std::optional<Filters>& floats = filters.as_floats();
  return floats &&
         (!floats->is_depthwise() || window.rank > 2 || 4 * floats->outputs() <= floats->kernel().lanes);
}

void RunPlanarFloats(const ops::Context& context, const IntegerFilters& filters, const SlidingWindow& window,
                     const TensorView& x, int32_t x_zero, const IntegerScales& scales, const TensorView& y) {
  // Floats take four times the memory, so only a few images are widened at a time.
  constexpr int64_t kElementsAtOnce = 256 << 10;
  const int64_t batch = y.dims[0];
  const int64_t step = std::max<int64_t>(kElementsAtOnce / ((x.size() + y.size()) / batch), 1);
  for (int64_t first = 0; first < batch; first += step) {
    const int64_t count = std::min(step, batch - first);
    ConvolveImages(context, filters, window, Window(x).Narrow(0, first, count).view(), x_zero, scales,
                   Window(y).Narrow(0, first, count).view());
  }
}

}  // namespace opweave::routines
