// Works out the terms of a row formula for one call, and refuses shapes that do not fit it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "opweave/op/inputs.h"
#include "opweave/rowwise/program.h"

namespace opweave::rowwise {

inline constexpr int32_t kNowhere = -1;

/// An axis of a window. It moves `step` places along the axis `source` of the memory, if that is anywhere.
struct WindowAxis {
  int64_t length;
  int32_t source = kNowhere;
  int64_t step = 1;
};

/// The value of a term. Before a run, lengths may be unknown as op/dims.h describes, and so may numbers.
struct TermValue {
  runtime::Shape shape() const;

  std::optional<int64_t> number = {};
  std::vector<WindowAxis> axes = {};
  int32_t memory = kNoTerm;    ///< The term that this is a window onto.
  runtime::Shape origin = {};  ///< Where in that it starts.
};

class TermValues {
 public:
  TermValues(const Program& program, const ops::Inputs& inputs, const runtime::AttributeValue* attributes);

  /// False only before a run, if even a rank depends on the elements of an input.
  bool has_ranks() const { return has_ranks_; }
  const TermValue& operator[](int32_t term) const { return values_[term]; }
  /// A bit for each axis of a tensor that a set of axes names. Nothing if they are not known yet.
  std::optional<uint64_t> AxesOf(int32_t axes, int32_t tensor) const;

 private:
  TermValue Evaluate(const Term& term, int32_t self);
  std::optional<int64_t> Arithmetic(const Term& term) const;
  std::optional<int64_t> Length(const Term& term) const;
  std::optional<int64_t> Copies(const Term& term) const;
  uint64_t BroadcastAxes(int32_t narrow, int32_t wide) const;
  std::optional<runtime::Shape> ListOf(int32_t term) const;
  TermValue Broadcast(const Term& term) const;
  TermValue Reduced(const Term& term) const;
  TermValue Squeezed(const Term& term);
  TermValue Joined(const Term& term) const;
  int64_t LengthOfRejoined(const Term& join) const;
  TermValue Flattened(const Term& term) const;
  void RequireSameAxes(const Term& term) const;
  void RequireRank(const Term& term) const;
  void RequireBroadcastsTo(const Term& term) const;
  void RequirePartLengths(const Term& term) const;
  TermValue First(const Term& term) const;
  TermValue Positions(const Term& term, int32_t self) const;
  TermValue Indexed(const Term& term) const;
  void Slice(const Term& slice, WindowAxis& axis, TermValue& window) const;
  TermValue Part(const Term& term) const;
  TermValue Unflattened(const Term& term) const;
  TermValue PlaceOfPart(const Term& term) const;

  const TermValue& Argument(const Term& term, size_t index) const { return values_[term.arguments[index]]; }
  /// The first argument, which must have this many axes.
  const TermValue& WithRank(const Term& term, size_t least) const;
  /// As in "x [2,3]".
  std::string Describe(int32_t term) const;

  const Program& program_;
  const ops::Inputs& inputs_;
  const runtime::AttributeValue* attributes_;
  std::vector<TermValue> values_;
  bool has_ranks_ = true;
};

}  // namespace opweave::rowwise
