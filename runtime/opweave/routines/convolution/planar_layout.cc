#include "opweave/routines/convolution/planar_layout.h"

#include <cmath>

namespace opweave::routines {
namespace {

using namespace runtime;

/// The copies of a block stay in the second-level cache, and in the first if that leaves it long enough.
constexpr int64_t kMostCopiedElements = 96 << 10;
constexpr int64_t kUsualCopiedElements = 6 << 10;
constexpr int64_t kFewestPlanarPixels = 512;
constexpr int64_t kMostPlanarPixels = 2048;
/// For one output of a block, so that a stop is noticed soon.
constexpr int64_t kMostOutputProducts = 32 << 20;
/// Along one axis. Each has a list of taps, and totals of its own.
constexpr int64_t kMostPhases = 32;

bool CanReadInPlace(const Convolution& convolution) {
  // Each tile of outputs reads all channels again, which may then compete for a set of the cache.
  constexpr int64_t kFewChannels = 8;
  const Filters& filters = convolution.filters;
  const WindowAxis& across = convolution.window.axes[2];
  return !convolution.is_transposed && convolution.x.type == filters.type() && convolution.window.rank <= 1 &&
         across.stride == 1 && across.pad_before == 0 && across.pad_after == 0 &&
         across.output >= 2 * filters.kernel().lanes &&
         (filters.group_inputs() <= kFewChannels ||
          (across.kernel == 1 && filters.group_outputs() <= kFewChannels));
}

/// Returns false if not even one vector of cells fits.
bool ChooseBlock(const Convolution& convolution, int64_t threads, PlanarLayout& layout) {
  const Filters& filters = convolution.filters;
  const int64_t lanes = filters.kernel().lanes;
  const PlanarAxis& down = layout.down;
  const PlanarAxis& across = layout.across;
  const double copies = ProductOf(layout.deep.copies, down.copies, across.copies,
                                  layout.reads_in_place ? 1 : filters.group_inputs());
  if (copies * ProductOf(1 + down.extra, std::min(lanes, across.cells) + across.extra) >
          kMostCopiedElements ||
      std::max({layout.deep.phases, down.phases, across.phases}) > kMostPhases)
    return false;
  const int64_t room = kMostCopiedElements / static_cast<int64_t>(copies);
  const int64_t most_pixels = kMostOutputProducts / (filters.taps() * filters.group_inputs());
  const int64_t pixels =
      std::clamp(kUsualCopiedElements / static_cast<int64_t>(copies), kFewestPlanarPixels, kMostPlanarPixels);
  const int64_t images = convolution.batch * filters.groups() * layout.deep.cells;
  const int64_t shares = images % threads == 0 || images > 4 * threads ? 1 : threads;

  // Neighbouring blocks both copy what lies within a kernel of their border.
  const int64_t fewest_rows = std::min(2 * down.extra + 1, down.cells);
  const int64_t widest = std::min(
      {std::max(pixels, 4 * across.extra), room / (fewest_rows + down.extra) - across.extra, most_pixels});
  const int64_t pieces =
      RoundUp(DivideUp(across.cells, std::max(widest, 2 * lanes)), down.cells < shares ? shares : 1);
  layout.columns =
      std::min(std::max(RoundUp(DivideUp(across.cells, pieces), lanes), 2 * lanes), across.cells);

  const int64_t pitch = layout.pitch();
  const int64_t tallest =
      std::min({std::max(pixels / pitch, fewest_rows), room / pitch - down.extra, most_pixels / pitch});
  const int64_t bands = DivideUp(down.cells, std::max<int64_t>(tallest, 1));
  layout.rows = EvenPart(down.cells, DivideUp(down.cells, pieces == 1 ? RoundUp(bands, shares) : bands));
  return true;
}

double CyclesOf(const Convolution& convolution, const PlanarLayout& layout) {
  const Filters& filters = convolution.filters;
  const int64_t lanes = filters.kernel().lanes;
  const PlanarAxis& across = layout.across;
  const double outputs = ProductOf(filters.group_outputs());
  const double channels = ProductOf(filters.group_inputs());
  const double line_vectors = ProductOf(DivideUp(layout.pitch(), lanes));
  const double read =
      ProductOf(across.step <= 2 || across.step == 4 ? across.step : std::min(across.step + 2, lanes));
  const double lines = ProductOf(layout.rows + layout.down.extra);
  double copying = ProductOf(layout.copies()) * (40 + channels * (6 + lines * (4 + line_vectors * read)));
  if (ProductOf(layout.copies(), channels, lines, layout.pitch()) > 2 * kUsualCopiedElements)
    copying += ProductOf(layout.copies(), channels, lines, line_vectors, lanes) / 8;
  if (layout.copies_patches) {
    const double element = layout.columns >= lanes ? 0.5 : layout.columns >= 4 ? 0.7 : 1.5;
    const double kernel_rows = ProductOf(layout.deep.copies, layout.down.copies);
    copying = channels * kernel_rows * (15 + lines * ProductOf(across.copies, layout.columns) * element);
  }
  if (layout.reads_in_place) copying = 0;
  const double vectors = ProductOf(DivideUp((layout.rows - 1) * layout.pitch() + layout.columns, lanes));
  const double products = ProductOf(filters.taps()) * channels;
  // Each tile of outputs reads the inputs again, and many of them no longer lie in the first-level cache.
  const double misses = outputs > 8 ? 1 + std::min(products / 10000, 0.4) : 1;
  const double multiplying =
      misses * products * std::max(vectors * (outputs + 1) / 2, 4 * std::ceil(outputs / 6));
  const double phases = ProductOf(layout.deep.phases, layout.down.phases, across.phases);
  const bool is_staged = layout.IsStaged(convolution, layout.rows, layout.columns);
  const double storing =
      phases * outputs *
      (10 + vectors +
       (is_staged ? 20 + ProductOf(layout.rows) *
                             (3 + line_vectors * ProductOf(across.phases > 2 ? lanes : 2 * across.phases - 1))
                  : 0));
  return ProductOf(filters.groups(), layout.deep.cells, DivideUp(layout.down.cells, layout.rows),
                   DivideUp(across.cells, layout.columns)) *
         (100 + copying + multiplying + storing);
}

}  // namespace

PlanarAxis::PlanarAxis(const WindowAxis& axis, bool is_transposed, bool shares_copies)
    : cells(axis.output),
      copies(axis.kernel),
      extra(0),
      axis_(axis),
      is_transposed_(is_transposed),
      shares_copies_(shares_copies),
      origin_(-axis.pad_before) {
  if (is_transposed) {
    const auto floor_of = [&](int64_t place) {
      return place >= 0 ? place / axis.stride : -DivideUp(-place, axis.stride);
    };
    cells = DivideUp(axis.output, axis.stride);
    phases = std::min(axis.stride, axis.output);
    origin_ = -floor_of(axis.extent() - 1 - axis.pad_before);
    const int64_t reach = floor_of(axis.stride - 1 + axis.pad_before) - origin_;
    copies = shares_copies ? 1 : reach + 1;
    extra = shares_copies ? reach : 0;
    return;
  }
  step = axis.stride;
  copy_distance_ = axis.dilation;
  if (!shares_copies) return;
  copies = std::min(axis.kernel, axis.stride / std::gcd(axis.stride, axis.dilation));
  extra = SourceOf(Phase(0), axis.kernel - 1).shift;
}

PlanarAxis::Source PlanarAxis::SourceOf(const AxisPhase& phase, int64_t tap) const {
  if (!is_transposed_) return {tap % copies, tap / copies * copies * axis_.dilation / step};
  const int64_t distance = phase.PlaceOf(0, tap) - origin_;
  return shares_copies_ ? Source{0, distance} : Source{distance, 0};
}

bool PlanarLayout::JoinsLines(int64_t some_columns) const {
  return some_columns == pitch() && some_columns == across.cells && down.phases == 1 && across.phases == 1;
}

bool PlanarLayout::IsStaged(const Convolution& convolution, int64_t some_rows, int64_t some_columns) const {
  const bool lies_as_y = some_rows == 1 ? across.phases == 1 : JoinsLines(some_columns);
  return !lies_as_y || some_rows * some_columns < convolution.filters.kernel().lanes ||
         (convolution.x.type != convolution.filters.type() && convolution.y.type != kInt32);
}

PlanarLayout PlanarLayout::Of(const Convolution& convolution, int64_t threads) {
  const auto& axes = convolution.window.axes;
  const auto axis_of = [&](size_t index, bool shares_copies) {
    return PlanarAxis(axes[index], convolution.is_transposed, shares_copies);
  };
  const auto layout_of = [&](bool shares_columns) {
    PlanarLayout layout{axis_of(0, false), axis_of(1, true), axis_of(2, shares_columns)};
    if (layout.down.extra > axes[1].kernel * layout.down.cells) layout.down = axis_of(1, false);
    layout.reads_in_place = shares_columns && CanReadInPlace(convolution);
    layout.copies_patches = layout.across.step > 4 && axes[2].kernel >= 4 && axes[2].dilation == 1 &&
                            layout.copies() == convolution.filters.taps() &&
                            convolution.x.type == convolution.filters.type() &&
                            std::ranges::none_of(axes, IsPadded);
    layout.cycles = ChooseBlock(convolution, threads, layout) ? CyclesOf(convolution, layout) : HUGE_VAL;
    return layout;
  };
  const PlanarLayout shared = layout_of(true);
  if (shared.across.extra == 0) return shared;
  const PlanarLayout apart = layout_of(false);
  return shared.cycles < apart.cycles ? shared : apart;
}

}  // namespace opweave::routines
