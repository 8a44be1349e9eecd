// Which rows of a call can be computed apart from each other, and what memory each sweep touches. A plan
// holds no address and no stride, and serves every device.
#pragma once

#include <vector>

#include "opweave/op/inputs.h"
#include "opweave/rowwise/terms.h"

namespace opweave::rowwise {

/// The memory behind some of the sweeps' operands.
struct Buffer {
  enum class Kind : uint8_t {
    kInput,
    kOutput,
    kDiscarded,  ///< An output that the caller does not want, or a temporary that nothing reads.
    kScalar,
    kPositions,  ///< Its elements count from 0.
    kShared,     ///< A temporary that later groups read.
    kSummed,     ///< A temporary that starts as zeros. One group sums back into it, and later ones read it.
    kLocal,      ///< A temporary that exists only for the rows of one tile.
  };

  Kind kind;
  int32_t type;
  int32_t loop_type;  ///< If it is another, the elements are converted on their way to or from a loop.
  runtime::Shape shape;
  size_t index = 0;                 ///< Among the inputs or outputs.
  uint64_t bits = 0;                ///< Of a scalar.
  std::vector<int32_t> batch = {};  ///< For each axis of a local, the batch axis that it is, or kNowhere.
};

struct Operand {
  int32_t term;
  size_t buffer;
  runtime::Shape origin;
  std::vector<WindowAxis> axes;  ///< One for each of its step's.
};

/// A sweep over the shape that it has in this call.
struct Step {
  /// Those of length 1 are left out.
  struct Axis {
    int64_t length;
    bool is_folded = false;
    int32_t batch = kNowhere;
    bool is_summed = false;  ///< Whether the step sums back along it.
  };

  /// Whether parts of the batch add into the same elements, so that each needs totals of its own.
  bool SumsAcrossRows() const;

  size_t sweep;
  std::vector<Axis> axes;
  std::vector<Operand> operands;
};

/// Steps that can run, in order, on any part of the batch alone. Each step has every batch axis.
struct Group {
  /// Whether some step sums back along this batch axis.
  bool IsSummed(size_t axis) const;
  /// How many times as many elements its largest step has as the totals that cross rows.
  int64_t ElementsPerTotal() const;

  runtime::Shape batch;
  std::vector<Step> steps;
};

struct Plan {
  /// `wanted` has a bit for each output to compute. Throws for shapes that do not fit the formula.
  Plan(const ops::Inputs& inputs, const runtime::AttributeValue* attributes, uint32_t wanted);

  const Program* program;
  std::vector<Buffer> buffers;  ///< The outputs come first.
  std::vector<Group> groups;    ///< Each needs those before it to have ended.
};

/// Where an operand starts in its buffer and how it moves along its step's axes, in the unit of `strides`.
struct Walk {
  Walk(const Operand& operand, runtime::Dims buffer_strides);

  int64_t offset = 0;
  runtime::Shape strides;
};

/// A bit for each output that a call wants.
uint32_t WantedOutputs(const runtime::RoutineCall& call);

}  // namespace opweave::rowwise
