#include "opweave/routines/convolution/scattered.h"

#include <cmath>

#include "opweave/microkernels/planar.h"
#include "opweave/routines/floats.h"

namespace opweave::routines {
namespace {

using namespace runtime;

/// The inputs and the terms of a block stay in the second-level cache.
constexpr int64_t kBlockElements = 64 << 10;
/// For kernels that reach so far that small blocks would mostly overlap.
constexpr int64_t kMostBlockElements = 4 << 20;
constexpr int64_t kChannelsAtOnce = 128;
/// Shorter rows of terms are added a column at a time.
constexpr int64_t kShortRun = 4;
constexpr int64_t kTermsBetweenStops = 1 << 20;

/// The rows or the columns of the terms of one tap, or of one pixel.
struct TermAxis {
  int64_t count;
  int64_t term_stride;
  int64_t y_stride;
};

/// How far apart the terms of neighbours lie.
struct TermStrides {
  int64_t tap;
  int64_t output;
  int64_t row;
  int64_t column;
};

/// Whether so few input pixels would leave most lanes idle, which the taps can fill instead.
bool HasTapsInLanes(const Convolution& convolution, int64_t pixels) {
  const Filters& filters = convolution.filters;
  const int64_t lanes = filters.kernel().lanes;
  return 2 * pixels <= lanes && filters.dense_weights() != nullptr && !ScattersSingleTerms(convolution) &&
         convolution.window.axes[1].kernel * convolution.window.axes[2].kernel >= lanes;
}

/// Whether a line of the kernel is a quicker run than a line of so many inputs. Only inputs lie densely.
bool RunsAlongTaps(const WindowAxis& across, int64_t inputs) {
  return across.kernel > inputs && (inputs < kShortRun || across.stride > 1);
}

/// The taps through which an input adds to these outputs.
Interval TapsReaching(WindowAxis axis, Interval outputs, int64_t input) {
  // Taps and inputs play the same part.
  std::swap(axis.input, axis.kernel);
  std::swap(axis.stride, axis.dilation);
  return InputsReaching(axis, outputs, input);
}

/// Some rows and columns of one plane of the output, for one strip.
template <class T>
class ScatteredBlock {
 public:
  ScatteredBlock(const Convolution& convolution, int64_t image, const FilterStrip& strip, int64_t plane,
                 Interval rows, Interval columns)
      : convolution_(convolution),
        filters_(convolution.filters),
        kernels_(microkernels::PlanarFor(filters_.type(), filters_.instruction_set())),
        down_(convolution.window.axes[1]),
        across_(convolution.window.axes[2]),
        are_terms_single_(ScattersSingleTerms(convolution)),
        strip_(strip),
        first_input_(image * filters_.inputs() + strip_.first_input),
        first_output_(image * filters_.outputs() + strip_.left),
        plane_(plane),
        rows_(rows),
        columns_(columns),
        input_rows_(InputsReaching(down_, rows)),
        input_columns_(InputsReaching(across_, columns)),
        pixels_(input_rows_.size() * input_columns_.size()),
        stride_(kernels_.StrideFor(pixels_)),
        has_taps_in_lanes_(HasTapsInLanes(convolution, pixels_)) {}

  void Convolve() const {
    const int64_t joined = columns_.size() == across_.output ? rows_.size() : 1;
    for (int64_t output = 0; output < strip_.columns; ++output) {
      for (int64_t row = rows_.begin; row < rows_.end; row += joined)
        std::fill_n(LineOf(output, row) + columns_.begin, joined * columns_.size(),
                    static_cast<const T*>(strip_.bias)[output]);
    }
    const WindowAxis& deep = convolution_.window.axes[0];
    for (int64_t tap = 0; tap < deep.kernel && pixels_ > 0; ++tap) {
      const Interval planes = InputsReaching(deep, {plane_, plane_ + 1}, tap);
      if (planes.size() == 0) continue;
      Interruption::Check();
      AddPlane(planes.begin, tap);
    }
    const int64_t first = (plane_ * down_.output + rows_.begin) * across_.output + columns_.begin;
    for (int64_t row = 0; row < rows_.size(); row += joined) {
      const int64_t start = first + row * across_.output;
      convolution_.Finish({first_output_, first_output_ + strip_.columns},
                          {start, start + joined * columns_.size()});
    }
  }

 private:
  T* LineOf(int64_t output, int64_t row) const {
    return convolution_.y.From(first_output_ + output, (plane_ * down_.output + row) * across_.output)
        .template as<T>();
  }

  const T* FirstInputOf(int64_t plane) const {
    const int64_t first = (plane * down_.input + input_rows_.begin) * across_.input + input_columns_.begin;
    return convolution_.x.From(first_input_, first).template as<T>();
  }

  void AddPlane(int64_t plane, int64_t deep_tap) const {
    const int64_t taps = down_.kernel * across_.kernel;
    // With one input, a term is one product, which is made as it is added.
    if (filters_.group_inputs() == 1) {
      if (AddsByPixel()) {
        const T* x = FirstInputOf(plane);
        const microkernels::Matrix weights = strip_.weights.From(deep_tap * taps);
        const TermStrides of_weights{
            .tap = weights.row_stride, .output = weights.column_stride, .row = 0, .column = 0};
        return AddTermsByPixel(weights.as<T>(), of_weights,
                               [&](int64_t row, int64_t column) { return x[row * across_.input + column]; });
      }
      const TermStrides of_input{.tap = 0, .output = 0, .row = across_.input, .column = 1};
      return AddTerms(FirstInputOf(plane), of_input, [&](int64_t tap, int64_t output) {
        return *strip_.weights.From(deep_tap * taps + tap, output).template as<T>();
      });
    }
    const Scratch<T> terms(taps * strip_.columns * stride_);
    MultiplyPlane(plane, deep_tap, terms.data());
    const int64_t width = input_columns_.size();
    const TermStrides taps_last{.tap = 1, .output = pixels_ * taps, .row = width * taps, .column = taps};
    const TermStrides pixels_last{
        .tap = strip_.columns * stride_, .output = stride_, .row = width, .column = 1};
    const TermStrides strides = has_taps_in_lanes_ ? taps_last : pixels_last;
    const auto one = [](int64_t, int64_t) { return T{1}; };
    if (AddsByPixel()) return AddTermsByPixel(terms.data(), strides, one);
    AddTerms(terms.data(), strides, one);
  }

  bool AddsByPixel() const {
    return RunsAlongTaps(across_, std::max(input_rows_.size(), input_columns_.size()));
  }

  /// The terms get a row for each output of each tap, and a column for each input pixel. With the taps in
  /// the lanes, they get a row for each pixel of each output, and a column for each tap.
  void MultiplyPlane(int64_t plane, int64_t deep_tap, T* terms) const {
    const int64_t channels = filters_.group_inputs();
    const int64_t parts = DivideUp(channels, kChannelsAtOnce);
    const Scratch<T> inputs(std::min(channels, kChannelsAtOnce) * stride_);
    const int64_t lines = input_columns_.size() == across_.input ? 1 : input_rows_.size();
    for (int64_t part = 0; part < parts; ++part) {
      const Interval some = PartOf(channels, parts, part);
      const int64_t x_stride = convolution_.x.row_stride;
      kernels_.copy_lines(
          {.x = convolution_.x.data,
           .type = filters_.type(),
           .zero = 0,
           .size = convolution_.batch * filters_.inputs() * x_stride,
           .first = FirstInputOf(plane) - convolution_.x.template as<T>() + some.begin * x_stride,
           .channels = some.size(),
           .x_stride = x_stride,
           .lines = {lines, 0, lines, across_.input},
           .columns = {pixels_ / lines, 0, pixels_ / lines, 1},
           .to = inputs.data(),
           .to_stride = stride_});
      if (has_taps_in_lanes_) {
        MultiplyTapsInLanes(inputs.data(), some, deep_tap, terms);
      } else {
        MultiplyChannels(inputs.data(), some, deep_tap, terms);
      }
    }
  }

  /// The dense weights of the strip's first output, from this tap along the depth.
  const T* DenseWeights(int64_t deep_tap) const {
    const int64_t output =
        strip_.first_input * filters_.group_outputs() + strip_.left % filters_.group_outputs();
    return static_cast<const T*>(filters_.dense_weights()) + output * filters_.taps() +
           deep_tap * down_.kernel * across_.kernel;
  }

  /// The weights pass for the microkernel's pixels, and the inputs for its weights.
  void MultiplyTapsInLanes(const T* inputs, Interval channels, int64_t deep_tap, T* terms) const {
    const int64_t taps = down_.kernel * across_.kernel;
    const int64_t channel_stride = filters_.group_outputs() * filters_.taps();
    const microkernels::PlanarTap start{channels.begin * channel_stride, 0};
    for (int64_t output = 0; output < strip_.columns; ++output) {
      kernels_.multiply({.taps = {&start, 1},
                         .channels = channels.size(),
                         .x = DenseWeights(deep_tap) + output * filters_.taps(),
                         .x_stride = channel_stride,
                         .weights = inputs,
                         .weight_stride = stride_,
                         .bias = nullptr,
                         .y = terms + output * pixels_ * taps,
                         .y_stride = taps,
                         .outputs = pixels_,
                         .pixels = taps,
                         .accumulate = channels.begin > 0});
    }
  }

  void MultiplyChannels(const T* inputs, Interval channels, int64_t deep_tap, T* terms) const {
    const int64_t taps = down_.kernel * across_.kernel;
    const microkernels::PlanarTap start{0, channels.begin};
    microkernels::PlanarProduct product{.taps = {&start, 1},
                                        .channels = channels.size(),
                                        .x = inputs,
                                        .x_stride = stride_,
                                        .weights = nullptr,
                                        .weight_stride = strip_.weights.row_stride,
                                        .bias = are_terms_single_ ? strip_.bias : nullptr,
                                        .y = nullptr,
                                        .y_stride = stride_,
                                        .outputs = strip_.columns,
                                        .pixels = std::max(pixels_, kernels_.lanes),
                                        .accumulate = channels.begin > 0};
    if (filters_.dense_weights() == nullptr) {
      for (int64_t tap = 0; tap < taps; ++tap) {
        product.weights = strip_.weights.From((deep_tap * taps + tap) * filters_.group_inputs()).data;
        product.y = terms + tap * strip_.columns * stride_;
        kernels_.multiply(product);
      }
      return;
    }
    // With few outputs, the taps pass for those of the microkernel.
    product.weight_stride = filters_.group_outputs() * filters_.taps();
    product.y_stride = strip_.columns * stride_;
    product.outputs = taps;
    const Scratch<T> bias(taps);
    if (are_terms_single_) product.bias = bias.data();
    for (int64_t output = 0; output < strip_.columns; ++output) {
      if (are_terms_single_) std::fill_n(bias.data(), taps, static_cast<const T*>(strip_.bias)[output]);
      product.weights = DenseWeights(deep_tap) + output * filters_.taps();
      product.y = terms + output * stride_;
      kernels_.multiply(product);
    }
  }

  /// Each output takes its terms in the order of the taps, whatever block it lies in. They are multiplied
  /// by factor_of(tap, output).
  template <class FactorOf>
  void AddTerms(const T* terms, TermStrides strides, const FactorOf& factor_of) const {
    const Scratch<Interval> columns_of_taps(across_.kernel);
    for (int64_t tap = 0; tap < across_.kernel; ++tap)
      columns_of_taps[tap] = InputsReaching(across_, columns_, tap);
    const int64_t next_line = down_.stride * across_.output;
    const int64_t next_output = convolution_.y.row_stride;
    int64_t unchecked = 0;
    for (int64_t down_tap = 0; down_tap < down_.kernel; ++down_tap) {
      const Interval rows = InputsReaching(down_, rows_, down_tap);
      for (int64_t across_tap = 0; across_tap < across_.kernel && rows.size() > 0; ++across_tap) {
        const Interval columns = columns_of_taps[across_tap];
        if (columns.size() == 0) continue;
        const int64_t tap = down_tap * across_.kernel + across_tap;
        const T* from = terms + tap * strides.tap + (rows.begin - input_rows_.begin) * strides.row +
                        (columns.begin - input_columns_.begin) * strides.column;
        T* to = LineOf(0, down_.PlaceOf(rows.begin, down_tap)) + across_.PlaceOf(columns.begin, across_tap);
        unchecked += rows.size() * columns.size() * strip_.columns;
        if (unchecked > kTermsBetweenStops) {
          Interruption::Check();
          unchecked = 0;
        }
        TermAxis runs{rows.size(), strides.row, next_line};
        TermAxis along{columns.size(), strides.column, across_.stride};
        if (along.count < kShortRun && along.count < runs.count) std::swap(runs, along);
        for (int64_t output = 0; output < strip_.columns; ++output) {
          const T factor = factor_of(tap, output);
          for (int64_t run = 0; run < runs.count; ++run) {
            AddRun(from + output * strides.output + run * runs.term_stride, factor, along,
                   to + output * next_output + run * runs.y_stride);
          }
        }
      }
    }
  }

  /// The same in runs of taps, where the factor is factor_of(row, column) of the block's inputs. Earlier taps
  /// bring later pixels to an output, so the pixels go backward.
  template <class FactorOf>
  void AddTermsByPixel(const T* terms, TermStrides strides, const FactorOf& factor_of) const {
    const int64_t next_line = down_.dilation * across_.output;
    const int64_t next_output = convolution_.y.row_stride;
    const Scratch<Interval> taps_of_columns(input_columns_.size());
    for (int64_t column = 0; column < input_columns_.size(); ++column)
      taps_of_columns[column] = TapsReaching(across_, columns_, input_columns_.begin + column);
    for (int64_t row = input_rows_.size(); row-- > 0;) {
      const Interval down_taps = TapsReaching(down_, rows_, input_rows_.begin + row);
      for (int64_t column = input_columns_.size(); column-- > 0 && down_taps.size() > 0;) {
        const Interval across_taps = taps_of_columns[column];
        if (across_taps.size() == 0) continue;
        if (pixels_ * down_taps.size() * across_taps.size() * strip_.columns > kTermsBetweenStops)
          Interruption::Check();
        const T* from = terms + (down_taps.begin * across_.kernel + across_taps.begin) * strides.tap +
                        row * strides.row + column * strides.column;
        T* to = LineOf(0, down_.PlaceOf(input_rows_.begin + row, down_taps.begin)) +
                across_.PlaceOf(input_columns_.begin + column, across_taps.begin);
        const T factor = factor_of(row, column);
        const TermAxis along{across_taps.size(), strides.tap, across_.dilation};
        for (int64_t output = 0; output < strip_.columns; ++output) {
          for (int64_t run = 0; run < down_taps.size(); ++run) {
            AddRun(from + output * strides.output + run * across_.kernel * strides.tap, factor, along,
                   to + output * next_output + run * next_line);
          }
        }
      }
    }
  }

  void AddRun(const T* __restrict terms, T factor, TermAxis along, T* __restrict to) const {
    const auto [count, step, stride] = along;
    if (are_terms_single_) {
      for (int64_t at = 0; at < count; ++at) to[at * stride] = terms[at * step];
    } else if (stride == 1 && step == 1) {
      for (int64_t at = 0; at < count; ++at) to[at] += factor * terms[at];
    } else {
      for (int64_t at = 0; at < count; ++at) to[at * stride] += factor * terms[at * step];
    }
  }

  const Convolution& convolution_;
  const Filters& filters_;
  const microkernels::PlanarMicrokernels& kernels_;
  const WindowAxis& down_;
  const WindowAxis& across_;
  bool are_terms_single_;  ///< Each then starts from its bias, and replaces its output.
  FilterStrip strip_;
  int64_t first_input_;
  int64_t first_output_;
  int64_t plane_;
  Interval rows_;
  Interval columns_;
  Interval input_rows_;
  Interval input_columns_;
  int64_t pixels_;
  int64_t stride_;
  bool has_taps_in_lanes_;
};

/// The inputs and the terms that a block holds for each of its input pixels.
int64_t ElementsPerPixel(const Convolution& convolution) {
  const Filters& filters = convolution.filters;
  if (filters.group_inputs() == 1)
    return 1 + std::min(filters.group_outputs(), filters.kernel().tile_columns);
  return std::min(filters.group_inputs(), kChannelsAtOnce) +
         convolution.window.axes[1].kernel * convolution.window.axes[2].kernel *
             std::min(filters.group_outputs(), filters.kernel().tile_columns);
}

/// Neighbouring blocks both multiply the inputs that lie within a kernel of their border, so a block takes
/// several times as many.
int64_t LeastInputsOfBlock(const WindowAxis& axis) {
  return std::min(4 * std::min((axis.extent() - 1) / axis.stride, axis.input) + 1, axis.input);
}

/// In input pixels. With one input, nothing is multiplied twice.
int64_t LeastPixelsOfBlock(const Convolution& convolution) {
  if (convolution.filters.group_inputs() == 1) return 1;
  return LeastInputsOfBlock(convolution.window.axes[1]) * LeastInputsOfBlock(convolution.window.axes[2]);
}

/// In input pixels.
int64_t PixelsOfBlock(const Convolution& convolution) {
  constexpr int64_t kFewShared = 16;
  const auto shares_few = [](const WindowAxis& axis) { return axis.extent() / axis.stride <= kFewShared; };
  const int64_t cached = kBlockElements / ElementsPerPixel(convolution);
  return shares_few(convolution.window.axes[1]) && shares_few(convolution.window.axes[2])
             ? cached
             : std::max(cached, LeastPixelsOfBlock(convolution));
}

}  // namespace

bool ScattersSingleTerms(const Convolution& convolution) {
  return convolution.filters.group_inputs() > 1 &&
         std::ranges::all_of(convolution.window.axes, [](const WindowAxis& axis) {
           return axis.extent() <= axis.stride && axis.pad_before >= 0 &&
                  axis.output + axis.pad_before <= axis.input * axis.stride;
         });
}

double ScatteredCycles(const Convolution& convolution) {
  const Filters& filters = convolution.filters;
  const auto& [deep, down, across] = convolution.window.axes;
  const int64_t lanes = filters.kernel().lanes;
  if (!convolution.is_transposed || filters.inputs() == 0 || convolution.window.input_pixels() == 0)
    return HUGE_VAL;
  const double block = ProductOf(PixelsOfBlock(convolution), ElementsPerPixel(convolution));
  if (ProductOf(lanes, ElementsPerPixel(convolution)) > kBlockElements || block > kMostBlockElements)
    return HUGE_VAL;
  // A larger block misses the cache, and multiplies more of its neighbours' inputs.
  const double slowdown = block > 4 * kBlockElements ? 1.5 : 1;
  const double vectors = ProductOf(deep.input, DivideUp(down.input * across.input, lanes));
  const double inputs = filters.group_inputs() > 1 ? ProductOf(filters.group_inputs()) : 0;
  const int64_t line = across.input < kShortRun ? std::max(down.input, across.input) : across.input;
  const double run =
      ProductOf(RunsAlongTaps(across, std::max(down.input, across.input)) ? across.kernel : line);
  const double adding =
      TermsOf(convolution) * (4 / run + (across.stride > 1 || across.input < kShortRun ? 1 : 0.35));
  const int64_t plane = down.input * across.input;
  const double steps =
      HasTapsInLanes(convolution, plane) ? ProductOf(deep.input, plane + 1) / ProductOf(lanes) : vectors;
  const double output = 0.65 * ProductOf(filters.taps()) * steps * inputs + adding +
                        0.2 * ProductOf(convolution.window.output_pixels());
  return slowdown * ProductOf(filters.outputs()) * output +
         ProductOf(filters.strips()) * (500 + (15 + 3 * vectors) * inputs);
}

void RunScattered(const ops::Context& context, const Convolution& convolution) {
  const Filters& filters = convolution.filters;
  const int64_t planes = convolution.window.axes[0].output;
  const WindowAxis& down = convolution.window.axes[1];
  const WindowAxis& across = convolution.window.axes[2];
  const Team team = convolution.TeamFor(
      context, static_cast<double>(convolution.batch * convolution.window.input_pixels()) *
                   static_cast<double>(filters.taps() * filters.outputs() * (filters.group_inputs() + 16)));
  const int64_t pixels = PixelsOfBlock(convolution);
  const int64_t least_rows = LeastInputsOfBlock(down);
  const int64_t width =
      std::min(std::max(pixels / least_rows, 4 * filters.kernel().tile_columns), across.input);
  const int64_t pieces = std::min(DivideUp(across.input, width), across.output);
  const int64_t bands = std::min(DivideUp(down.input, std::max(pixels / width, least_rows)), down.output);
  const int64_t images = convolution.batch * filters.strips() * planes;
  const int64_t parts = DivideUp(team.threads(), images * bands * pieces);
  team.ForRanges(images * bands * pieces * parts, [&](int64_t begin, int64_t end) {
    for (int64_t unit = begin; unit < end; ++unit) {
      context.CheckStop();
      const int64_t block = unit / parts;
      const int64_t image = block / pieces / bands;
      const FilterStrip whole = filters.Strip(image / planes % filters.strips());
      const FilterStrip strip = whole.Part(PartOf(whole.columns, parts, unit % parts));
      if (strip.columns == 0) continue;
      VisitReal(filters.type(), [&]<class T>(std::type_identity<T>) {
        ScatteredBlock<T>(convolution, image / planes / filters.strips(), strip, image % planes,
                          PartOf(down.output, bands, block / pieces % bands),
                          PartOf(across.output, pieces, block % pieces))
            .Convolve();
      });
    }
  });
}

}  // namespace opweave::routines
