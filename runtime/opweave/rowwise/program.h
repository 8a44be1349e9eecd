// A row formula as the generator describes it: terms that give its shapes and its memory, and the sweeps that
// compute it. It holds for any rank, lengths and strides.
#pragma once

#include <cstdint>

#include "opweave/base/operator_row.h"

namespace opweave::rowwise {

using runtime::List;

/// Each with its arguments, which are earlier terms.
enum class TermKind : uint8_t {
  // Whole numbers.
  kNumber,     ///< Term::number.
  kAttribute,  ///< The one at Term::number. It may also be a list of axes.
  kLength,     ///< A shape, and axes.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kFloorDivide,
  kRemainder,
  kLeast,
  kGreatest,
  kCopies,  ///< How often a shape repeats a tensor that is broadcast to it. With Term::number, 0 is refused.
  // The items of an index, besides numbers.
  kSlice,  ///< The start, stop and step: each a number or kNewAxis, which is Python's None.
  kEllipsis,
  kNewAxis,
  // Sets of axes.
  kAxes,           ///< Numbers.
  kAxesFrom,       ///< The first.
  kListedAxes,     ///< An input or an attribute, and whether an empty list means none rather than all.
  kNonemptyAxes,   ///< Axes, along which there must be an element.
  kBroadcastAxes,  ///< Those along which a tensor is broadcast.
  // Shapes.
  kBroadcast,
  kReduced,  ///< A shape, and axes.
  kFlatten,
  kConcat,
  kInterleave,
  kSqueeze,  ///< A shape, axes, and whether to keep them after all.
  // Checks, which have no value.
  kSameAxes,      ///< That these kReduced agree.
  kRankAtMost,    ///< That a tensor has at most Term::number axes.
  kBroadcastsTo,  ///< That one tensor broadcasts to the shape of another.
  kPartLengths,   ///< That an input, if given, lists the lengths of a tensor's parts; and how many there are.
  // Memory. Each is a shape too.
  kInput,      ///< The one at Term::number.
  kOutput,     ///< The one at Term::number, of a shape. For kAnyFloat, then the input or attribute with its
               ///< type.
  kTemporary,  ///< A shape.
  kScalar,     ///< A number.
  kPosition,   ///< A shape, and axes.
  // Windows onto memory, or the shapes that they would have.
  kIndex,        ///< A tensor, and items.
  kPart,         ///< A tensor, which part of its last axis, and of how many.
  kUnflatten,    ///< A tensor, and a length.
  kFirst,        ///< A tensor, axes, and the scalar that an empty row gives.
  kPlaceOfPart,  ///< The memory of a join and its shape: where the part at Term::number goes.
  kEither,       ///< A number, the window to take if that is 1, and the one to take otherwise.
};

/// The type in which an operand of the operator is computed, for Term::type.
constexpr int32_t ComputedLike(int32_t operand) { return -1 - operand; }

/// Term::type of the inputs and outputs of a formula that mixes floats. Each may have any type of float, and
/// is converted to or from the call's common type.
inline constexpr int32_t kAnyFloat = INT32_MIN;

struct Term {
  TermKind kind;
  List<int32_t> arguments = {};
  int64_t number = 0;
  int32_t type = runtime::kUndefinedType;  ///< Of a temporary, a scalar or a position.
  const char* text = "";                   ///< As the formula writes it.
};

enum class Fold : uint8_t {
  kSum,
  kProd,
  kMax,
  kMin,
  kPlace,  ///< Its terms are Votes, and its total is the greatest of their keys.
};

/// Whether an element stands for its place, and if so, which of several such places should win.
enum Vote : int32_t { kForLast = 0, kForFirst = -1, kAbstains = INT32_MIN };

/// The place itself for kForLast, and its complement for kForFirst.
constexpr int64_t KeyOfVote(int32_t vote, int64_t place) {
  return vote == kAbstains ? INT64_MIN : place ^ vote;
}

inline constexpr int32_t kNoTerm = -1;

/// An elementwise loop that stores some of its results, and folds the others. Numbers are terms.
struct Sweep {
  int32_t shape;
  int32_t axes;            ///< Of its folds, if it has any.
  List<int32_t> operands;  ///< What it reads, what it stores, and the totals of its folds.
  size_t reads;
  List<Fold> folds = {};
  int32_t unless_one = kNoTerm;  ///< A number that, if it is 1, leaves the sweep out.
  /// Whether it is no loop, but adds its first operand into its second, a temporary that is broadcast to it.
  /// Unlike a fold, that may add across tiles.
  bool sums_back = false;

  constexpr size_t first_fold() const { return operands.size() - folds.size(); }
};

struct Program {
  List<Term> terms;
  List<int32_t> outputs;
  List<Sweep> sweeps;  ///< Each comes after those whose results it reads.
};

}  // namespace opweave::rowwise
