// Looks through what exporters put between Q, K and V and their products.
#pragma once

#include "opweave/passes/rules.h"

namespace opweave::passes {

/// Strips a few products and quotients with constants that keep the rank, and multiplies `scale` by them.
Value* Unscaled(Value* value, double& scale);

/// The value whose last two axes this one swaps, or null.
Value* Untransposed(const Value* value);

/// [batch, heads, length, size], with each head repeated by way of a new axis.
struct RepeatedHeads {
  /// `repeats` is 1 if the value is not of that form.
  RepeatedHeads(graph::Symbols& symbols, const Value* value);
  /// The heads before they were repeated, but broadcast along the other axes as they would have been.
  Value* Source(Editor& editor, Node& before) const;

  int64_t repeats = 1;
  Value* heads = nullptr;
  const Node* expansion = nullptr;
};

}  // namespace opweave::passes
