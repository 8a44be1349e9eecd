// What the rules for convolutions share.
#pragma once

#include "opweave/passes/rules.h"

namespace opweave::passes {

inline constexpr Operator kFusedConv{"FusedConv", 1, kMicrosoftDomain};
inline constexpr size_t kWeightsInput = 1;
inline constexpr size_t kBiasInput = 2;
inline constexpr size_t kResidualInput = 3;

/// Whether inference has accepted a node with one output.
inline bool HasKnownResult(const Node* node) {
  return node != nullptr && node->is_built_in && node->outputs.size() == 1 && node->outputs[0] != nullptr &&
         node->outputs[0]->facts.shape;
}

/// A Conv or a FusedConv that inference has accepted.
inline bool IsConvolution(const Node* node) {
  return HasKnownResult(node) && (node->Is("Conv") || (node->source.op_type == kFusedConv.op_type &&
                                                       node->source.domain == kFusedConv.domain));
}

inline bool HasChannelsLast(const Node& node) { return node.Attribute("channels_last").integer != 0; }

/// The producer of a value that only this node needs, in the same graph; or null.
inline Node* SoleProducerFor(const Node& node, const Value* value) {
  return value != nullptr && value->only_reader() == &node && value->graph == node.graph ? value->producer
                                                                                         : nullptr;
}

/// A bound of a Clip, if it is one number that leaves the shape alone.
std::optional<float> BoundOfClip(const Node& clip, size_t input);

/// The operator that a node has now. It is valid until that changes.
inline Operator OperatorOf(const Node& node) {
  return {node.source.op_type.c_str(), node.opset, node.source.domain.c_str()};
}

}  // namespace opweave::passes
