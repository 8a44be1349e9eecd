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

/// The size of equal parts of `count`, from 1 to about `most`.
int64_t EqualShare(int64_t count, int64_t most) {
  return DivideUp(count, DivideUp(count, std::clamp<int64_t>(most, 1, count)));
}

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
  const int64_t lanes = convolution.filters.kernel().lanes;
  const PlanarAxis& down = layout.down;
  const PlanarAxis& across = layout.across;
  const double lines = ProductOf(layout.deep.copies, down.copies, across.copies,
                                 layout.reads_in_place ? 1 : convolution.filters.group_inputs());
  if (lines * ProductOf(1 + down.extra, std::min(lanes, across.cells) + across.extra) > kMostCopiedElements)
    return false;
  const int64_t room = kMostCopiedElements / static_cast<int64_t>(lines);
  const int64_t images = convolution.batch * convolution.filters.groups() * layout.deep.cells;
  const int64_t shares = images % threads == 0 || images > 4 * threads ? 1 : threads;
  const int64_t pixels =
      std::clamp(kUsualCopiedElements / static_cast<int64_t>(lines), kFewestPlanarPixels, kMostPlanarPixels);
  // Neighbouring blocks both copy what lies within a kernel of their border.
  const int64_t fewest_rows = std::min(2 * down.extra + 1, down.cells);
  const int64_t widest = std::min(std::max(pixels, 4 * across.extra),
                                  std::max(room / (fewest_rows + down.extra) - across.extra, 2 * lanes));
  const int64_t pieces = RoundUp(DivideUp(across.cells, widest), down.cells < shares ? shares : 1);
  layout.columns =
      std::min(std::max(RoundUp(DivideUp(across.cells, pieces), lanes), 2 * lanes), across.cells);
  const int64_t tallest =
      std::min(std::max(pixels / layout.pitch(), fewest_rows), room / layout.pitch() - down.extra);
  const int64_t bands = DivideUp(down.cells, std::max<int64_t>(tallest, 1));
  layout.rows = EqualShare(down.cells, DivideUp(down.cells, pieces == 1 ? RoundUp(bands, shares) : bands));
  return true;
}

double CyclesOf(const Convolution& convolution, const PlanarLayout& layout) {
  const Filters& filters = convolution.filters;
  const int64_t lanes = filters.kernel().lanes;
  const PlanarAxis& across = layout.across;
  const double outputs = ProductOf(filters.group_outputs());
  const double channels = ProductOf(filters.group_inputs());
  const double line_vectors = ProductOf(DivideUp(layout.pitch(), lanes));
  const double read = ProductOf(across.step <= 2 ? across.step : std::min(2 * across.step, lanes));
  const double lines = ProductOf(layout.rows + layout.down.extra);
  double copying = ProductOf(layout.copies()) * (40 + channels * (6 + lines * (4 + line_vectors * read)));
  if (ProductOf(layout.copies(), channels, lines, layout.pitch()) > 2 * kUsualCopiedElements)
    copying += ProductOf(layout.copies(), channels, lines, line_vectors, lanes) / 8;
  if (layout.copies_patches) copying = 100 + ProductOf(layout.copies(), channels, lines, layout.pitch());
  if (layout.reads_in_place) copying = 0;
  const double vectors = ProductOf(DivideUp((layout.rows - 1) * layout.pitch() + layout.columns, lanes));
  const double products = ProductOf(filters.taps()) * channels;
  const double multiplying = products * std::max(vectors * (outputs + 1) / 2, 4 * std::ceil(outputs / 6));
  const double phases = ProductOf(layout.deep.phases, layout.down.phases, across.phases);
  const bool is_staged = convolution.y.type != filters.type() || phases > 1 ||
                         (layout.rows > 1 && layout.pitch() != across.cells);
  const double storing =
      phases * outputs *
      (10 + vectors +
       (is_staged
            ? 20 + ProductOf(layout.rows) * (3 + line_vectors * (across.phases > 2 ? ProductOf(lanes) : 1))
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

PlanarLayout PlanarLayout::Of(const Convolution& convolution, int64_t threads) {
  const auto& axes = convolution.window.axes;
  const auto axis_of = [&](size_t index, bool shares_copies) {
    return PlanarAxis(axes[index], convolution.is_transposed, shares_copies);
  };
  const auto layout_of = [&](bool shares_columns) {
    PlanarLayout layout{axis_of(0, false), axis_of(1, true), axis_of(2, shares_columns)};
    if (layout.down.extra > axes[1].kernel * layout.down.cells) layout.down = axis_of(1, false);
    layout.reads_in_place = shares_columns && CanReadInPlace(convolution);
    layout.copies_patches = layout.across.step > 4 && layout.copies() == convolution.filters.taps() &&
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
