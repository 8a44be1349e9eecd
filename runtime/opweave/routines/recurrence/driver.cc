#include "opweave/routines/recurrence/driver.h"

#include <cstring>
#include <optional>

#include "opweave/routines/convolution/direct.h"
#include "opweave/routines/staging.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Cell;
using microkernels::Matrix;
using microkernels::RowProduct;

/// A layer's operands, dense and in the computed type. The matrices have no data if their views have no type.
struct DenseLayer {
  int64_t LengthOf(int64_t sequence) const {
    return lengths.data != nullptr ? *lengths.From(sequence).as<int32_t>() : steps;
  }

  int64_t steps;
  int64_t batch;
  int64_t directions;
  Matrix lengths;
  Matrix first_h;
  Matrix first_c;
  Matrix y;
  Matrix last_h;
  Matrix last_c;
};

/// One direction of a layer, with its state. Sequences are independent, so threads may advance different
/// ones.
class Recurrence {
 public:
  Recurrence(const DenseLayer& layer, const RecurrentDirection& direction, int64_t number, int64_t stretch)
      : layer_(layer),
        direction_(direction),
        weights_(*direction.weights),
        number_(number),
        units_(weights_.kernels().block_units),
        gates_(direction.settings.gates()),
        memory_(layer.batch * weights_.blocks() * units_ * (4 + gates_ * (1 + stretch)) * layer.y.width),
        h_(memory_.data(), layer.y.type, weights_.blocks() * units_),
        c_(h_.From(2 * layer.batch)),
        reset_h_(c_.From(layer.batch)),
        of_state_(reset_h_.From(layer.batch).data, h_.type, gates_ * h_.row_stride),
        of_input_(of_state_.From(layer.batch)) {
    for (int64_t sequence = 0; sequence < layer.batch; ++sequence) {
      if (sequence % 1024 == 1023) Interruption::Check();
      for (const Matrix& state : {h_, h_.From(layer.batch), c_})
        std::memset(state.From(sequence).data, 0, state.row_stride * state.width);
      if (layer.first_h.data != nullptr)
        CopyUnits(layer.first_h.From(number * layer.batch + sequence), h_.From(sequence));
      if (layer.first_c.data != nullptr)
        CopyUnits(layer.first_c.From(number * layer.batch + sequence), c_.From(sequence));
    }
  }

  /// Multiplies the inputs of these steps, which are counted in the order of this direction.
  void Project(const ops::Context& context, const Matrix& x, Interval steps) {
    first_time_ = std::min(TimeOf(steps.begin), TimeOf(steps.end - 1));
    RunDirect(context, {.filters = weights_.of_input(),
                        .window = {},
                        .batch = steps.size() * layer_.batch,
                        .x = x.From(first_time_ * layer_.batch),
                        .y = of_input_});
  }

  /// The team shares the hidden units of each step, so that each thread keeps its weights in its own cache.
  void Advance(const Team& team, Interval steps, Interval sequences) const {
    for (int64_t step = steps.begin; step < steps.end; ++step) {
      const Matrix h = HiddenBefore(step);
      if (direction_.settings.cell != Cell::kResetGru) {
        team.ForRanges(weights_.blocks(), [&](int64_t begin, int64_t end) {
          Multiply(h, sequences, {begin * gates_, end * gates_}, step % 2 != 0);
          Finish(step, sequences, {begin, end});
        });
        continue;
      }
      team.ForRanges(weights_.blocks(), [&](int64_t begin, int64_t end) {
        for (int64_t block = begin; block < end; ++block)
          Multiply(h, sequences, {3 * block, 3 * block + 2}, false);
        for (int64_t sequence = sequences.begin; sequence < sequences.end; ++sequence)
          weights_.kernels().reset(direction_.settings, CellsOf(step, sequence, {begin, end}, reset_h_));
      });
      team.ForRanges(weights_.blocks(), [&](int64_t begin, int64_t end) {
        for (int64_t block = end; block-- > begin;)
          Multiply(reset_h_, sequences, {3 * block + 2, 3 * block + 3}, false);
        Finish(step, sequences, {begin, end});
      });
    }
  }

  /// As in ONNX Runtime, an empty sequence ends with zeros.
  void StoreLastStates() const {
    for (int64_t sequence = 0; sequence < layer_.batch; ++sequence) {
      for (const auto& [state, last] :
           {std::pair(HiddenBefore(layer_.steps), layer_.last_h), std::pair(c_, layer_.last_c)}) {
        if (layer_.LengthOf(sequence) == 0)
          std::memset(state.From(sequence).data, 0, state.row_stride * state.width);
        if (last.data != nullptr)
          CopyUnits(state.From(sequence), last.From(number_ * layer_.batch + sequence));
      }
    }
  }

 private:
  int64_t TimeOf(int64_t step) const { return direction_.is_reversed ? layer_.steps - 1 - step : step; }
  Matrix HiddenBefore(int64_t step) const { return h_.From(step % 2 * layer_.batch); }
  void CopyUnits(const Matrix& from, const Matrix& to) const {
    std::memcpy(to.data, from.data, weights_.hidden() * to.width);
  }

  /// Going `backward` every other step, it starts with the weights that are still in the cache.
  void Multiply(const Matrix& h, Interval sequences, Interval strips, bool backward) const {
    const int64_t at_once = sequences.size() == 1 ? RowProduct::kMostStrips : 1;
    const int64_t parts = DivideUp(strips.size(), at_once);
    for (int64_t part = 0; part < parts; ++part) {
      Interruption::Check();
      const int64_t first = strips.begin + (backward ? parts - 1 - part : part) * at_once;
      const Matrix weights = weights_.OfState(first);
      void* sums = of_state_.From(sequences.begin, first * units_).data;
      if (sequences.size() == 1) {
        weights_.kernels().multiply_row({h.From(sequences.begin).data, weights.data,
                                         std::min(at_once, strips.end - first), weights_.hidden(), sums});
        continue;
      }
      weights_.of_input().kernel().multiply({.a = h.From(sequences.begin).data,
                                             .a_stride = h.row_stride,
                                             .b = weights.From(1).data,
                                             .c = sums,
                                             .c_stride = of_state_.row_stride,
                                             .rows = sequences.size(),
                                             .depth = weights_.hidden(),
                                             .columns = units_,
                                             .bias = weights.data});
    }
  }

  microkernels::CellStep CellsOf(int64_t step, int64_t sequence, Interval blocks,
                                 const Matrix& results) const {
    const int64_t unit = blocks.begin * units_;
    const std::byte* peepholes = weights_.peepholes().view().bytes();
    return {.of_input =
                of_input_.From((TimeOf(step) - first_time_) * layer_.batch + sequence, gates_ * unit).data,
            .of_state = of_state_.From(sequence, gates_ * unit).data,
            .peepholes = peepholes != nullptr ? peepholes + 3 * unit * h_.width : nullptr,
            .h = HiddenBefore(step).From(sequence, unit).data,
            .result = results.From(sequence, unit).data,
            .c = c_.From(sequence, unit).data,
            .blocks = blocks.size()};
  }

  /// Outside its length, a sequence keeps its state and gives zeros.
  void Finish(int64_t step, Interval sequences, Interval blocks) const {
    const int64_t time = TimeOf(step);
    const int64_t unit = blocks.begin * units_;
    const int64_t bytes = (std::min(blocks.end * units_, weights_.hidden()) - unit) * h_.width;
    for (int64_t sequence = sequences.begin; sequence < sequences.end; ++sequence) {
      const microkernels::CellStep cells = CellsOf(step, sequence, blocks, HiddenBefore(step + 1));
      const bool is_inside = time < layer_.LengthOf(sequence);
      if (is_inside) {
        weights_.kernels().advance(direction_.settings, cells);
      } else {
        std::memcpy(cells.result, cells.h, bytes);
      }
      if (layer_.y.data == nullptr) continue;
      void* y = layer_.y.From((time * layer_.directions + number_) * layer_.batch + sequence, unit).data;
      is_inside ? std::memcpy(y, cells.result, bytes) : std::memset(y, 0, bytes);
    }
  }

  const DenseLayer& layer_;
  const RecurrentDirection& direction_;
  const RecurrentWeights& weights_;
  int64_t number_;
  int64_t units_;
  int64_t gates_;
  ScratchBytes memory_;
  Matrix h_;  ///< For even steps, and then for odd ones.
  Matrix c_;
  Matrix reset_h_;
  Matrix of_state_;
  Matrix of_input_;
  int64_t first_time_ = 0;  ///< Of the first row of `of_input_`.
};

/// Threads take a direction or some sequences each if there are enough, and then never wait for each other.
void AdvanceAll(const ops::Context& context, const DenseLayer& layer, const RecurrentWeights& weights,
                std::span<std::optional<Recurrence>> recurrences, Interval steps) {
  constexpr int64_t kFewestSequences = 6;
  constexpr int64_t kProductsPerElement = 16;
  const int64_t step_cost = DivideUp(weights.hidden() * weights.of_input().outputs(), kProductsPerElement) *
                            std::max<int64_t>(layer.batch, 4);
  Team within_step = context.TeamFor(step_cost, layer.y.type);
  within_step.tasks = within_step.threads();
  const Team team = context.TeamFor(step_cost * steps.size() * layer.directions, layer.y.type);
  const int64_t parts = std::clamp<int64_t>(layer.batch / (within_step.tasks > 1 ? kFewestSequences : 1), 1,
                                            DivideUp(team.threads(), layer.directions));
  if (parts * layer.directions < within_step.tasks) {
    for (const std::optional<Recurrence>& recurrence : recurrences)
      recurrence->Advance(within_step, steps, {0, layer.batch});
    return;
  }
  team.ForRanges(parts * layer.directions, [&](int64_t begin, int64_t end) {
    for (int64_t job = begin; job < end; ++job)
      recurrences[job / parts]->Advance({}, steps, PartOf(layer.batch, parts, job % parts));
  });
}

}  // namespace

void RunRecurrentLayer(const ops::Context& context, const RecurrentLayer& layer) {
  // The inputs of a stretch of steps are multiplied at once. Its sums have at most about so many elements.
  constexpr int64_t kStretchElements = 1 << 20;
  const RecurrentWeights& weights = *layer.directions[0].weights;
  const InstructionSet instruction_set = context.instruction_set();
  const int32_t type = weights.of_input().type();
  const Staged x(layer.x, instruction_set, context.TeamFor(layer.x));
  const Staged first_h(layer.first_h, instruction_set, {});
  const Staged first_c(layer.first_c, instruction_set, {});
  const Staged y(layer.y);
  const Staged last_h(layer.last_h);
  const Staged last_c(layer.last_c);
  const auto rows = [&](const Staged& tensor) { return Matrix(tensor.data(), type, weights.hidden()); };
  const DenseLayer dense{
      layer.x.dims[0],
      layer.x.dims[1],
      std::ssize(layer.directions),
      Matrix(layer.lengths.data, kInt32, layer.lengths.strides != nullptr ? layer.lengths.strides[0] : 1),
      rows(first_h),
      rows(first_c),
      rows(y),
      rows(last_h),
      rows(last_c)};
  const int64_t stretch =
      std::min(DivideUp(kStretchElements, dense.batch * weights.of_input().outputs()), dense.steps);
  std::optional<Recurrence> both[2];
  const std::span recurrences(both, layer.directions.size());
  for (int64_t number = 0; number < dense.directions; ++number)
    both[number].emplace(dense, layer.directions[number], number, stretch);
  for (int64_t first = 0; first < dense.steps; first += stretch) {
    const Interval steps{first, std::min(first + stretch, dense.steps)};
    for (std::optional<Recurrence>& recurrence : recurrences)
      recurrence->Project(context, {x.data(), type, layer.x.dims[2]}, steps);
    AdvanceAll(context, dense, weights, recurrences, steps);
  }
  for (const std::optional<Recurrence>& recurrence : recurrences) recurrence->StoreLastStates();
  y.CopyTo(layer.y, instruction_set, context.TeamFor(layer.y));
  last_h.CopyTo(layer.last_h, instruction_set, {});
  last_c.CopyTo(layer.last_c, instruction_set, {});
}

}  // namespace opweave::routines
