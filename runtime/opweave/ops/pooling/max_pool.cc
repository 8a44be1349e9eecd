#include "opweave/ops/pooling/max_pool.h"

#include <cmath>

#include "opweave/ops/common/float_copies.h"
#include "opweave/ops/common/pools.h"
#include "opweave/routines/slabs.h"

namespace opweave::ops {
namespace {

/// The place in a plane of a window's first tap that holds its maximum, or -1 if it has no taps. Without a
/// branch on the data, the last match in reverse order is quicker to find than the first.
template <class T>
int64_t PlaceOfMaximum(const routines::SlidingWindow& window, const int64_t (&out)[3],
                       const routines::Interval (&taps)[3], const T* plane, T maximum) {
  const auto& [depth, height, width] = window.axes;
  int64_t found = -1;
  for (int64_t slice = taps[0].end - 1; slice >= taps[0].begin; --slice) {
    for (int64_t row = taps[1].end - 1; row >= taps[1].begin; --row) {
      const int64_t line =
          (depth.PlaceOf(out[0], slice) * height.input + height.PlaceOf(out[1], row)) * width.input;
      for (int64_t column = taps[2].end - 1; column >= taps[2].begin; --column) {
        const int64_t place = line + width.PlaceOf(out[2], column);
        const int64_t matches = int64_t{plane[place] == maximum} | int64_t{std::isnan(plane[place])};
        found ^= (found ^ place) & -matches;
      }
    }
  }
  return found;
}

int64_t ColumnMajorPlace(const routines::SlidingWindow& window, int64_t place) {
  const auto& [depth, height, width] = window.axes;
  const int64_t line = place / width.input;
  return (place % width.input * height.input + line % height.input) * depth.input + line / height.input;
}

/// Gives the index in x of each maximum in y.
template <class T>
void FindMaxima(const Context& context, const routines::SlidingWindow& given, bool is_column_major,
                const TensorView& x, const TensorView& y, int64_t* indices) {
  int64_t most_taps = 1;
  for (const routines::WindowAxis& axis : given.axes)
    most_taps *= std::clamp<int64_t>(axis.input, 1, axis.kernel);
  // A tap here takes about as long as moving 16 bytes.
  const Team team = context.TeamForBytes(y.size() * std::min<int64_t>(most_taps, 64) * 16);
  routines::ForPieces(context, team, y.size(), most_taps, [&](int64_t begin, int64_t end) {
    const routines::SlidingWindow window = given;
    const auto& [depth, height, width] = window.axes;
    for (int64_t at = begin; at < end;) {
      const int64_t line = at / width.output;
      const int64_t slice = line / height.output;
      const int64_t first = slice / depth.output * window.input_pixels();
      int64_t out[] = {slice % depth.output, line % height.output, at % width.output};
      routines::Interval taps[] = {depth.TapsOf(out[0]), height.TapsOf(out[1]), {}};
      for (; out[2] < width.output && at < end; ++out[2], ++at) {
        taps[2] = width.TapsOf(out[2]);
        const int64_t place = PlaceOfMaximum(window, out, taps, x.as<T>() + first, y.as<T>()[at]);
        indices[at] = place < 0 ? -1 : first + (is_column_major ? ColumnMajorPlace(window, place) : place);
      }
    }
  });
}

}  // namespace

void MaxPoolOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const FixedShape shape = PoolGeometry(attributes, inputs).OutputShape();
  outputs.Set(kY, inputs[kX].element_type, shape.view());
  outputs.Set(kIndices, kInt64, shape.view());
}

void MaxPoolOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                    Outputs& outputs) {
  const PoolGeometry geometry(attributes, inputs);
  if (!outputs.Wants(kIndices))
    return Pool(context, routines::Pooling::kMax, geometry, inputs[kX], outputs.Make(kY));
  if (attributes.channels_last) Fail("indices cannot be given together with channels_last");
  InComputedType(context, inputs[kX], outputs.Make(kY), [&](const TensorView& x, const TensorView& y) {
    Pool(context, routines::Pooling::kMax, geometry, x, y);
    const TensorView indices = outputs.Make(kIndices);
    if (y.size() == 0) return;
    const auto find = x.element_type == kFloat32   ? FindMaxima<float>
                      : x.element_type == kFloat64 ? FindMaxima<double>
                                                   : FindMaxima<uint8_t>;
    find(context, geometry.window, attributes.storage_order, x, y, indices.as<int64_t>());
  });
}

}  // namespace opweave::ops
