// The element types of a row formula's terms in one call.
#pragma once

#include "opweave/op/inputs.h"
#include "opweave/rowwise/program.h"

namespace opweave::rowwise {

class CallTypes {
 public:
  /// Throws for types that do not go together.
  CallTypes(const ops::Inputs& inputs, const runtime::AttributeValue* attributes);

  const Program& program() const { return *inputs_.row().routine->programs[variant_]; }
  /// The type of a term's memory.
  int32_t StoredAs(const Term& term) const;
  /// The type that the loops see. It differs only where floats are mixed.
  int32_t SeenAs(const Term& term) const;

 private:
  int32_t ChosenBy(const Term& attribute) const;

  const ops::Inputs& inputs_;
  const runtime::AttributeValue* attributes_;
  size_t variant_;
  int32_t common_float_;
};

/// For a formula that mixes floats: the type of all those inputs, or else float32 or float64, whichever holds
/// them all. Undefined for any other formula.
int32_t CommonFloatType(const ops::Inputs& inputs);

}  // namespace opweave::rowwise
