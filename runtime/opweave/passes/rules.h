// The rules, and what they share. A rule looks at one node. It fires only when the facts prove that the
// meaning stays, though the rounding may change, and a model that would have failed may then run.
#pragma once

#include <functional>

#include "opweave/graph/editor.h"
#include "opweave/graph/pattern.h"

namespace opweave::passes {

using graph::Editor;
using graph::Node;
using graph::Operator;
using graph::Value;
using runtime::Dims;
using runtime::Shape;
using runtime::Tensor;

/// What a rule did to a node, or why it left a near match alone. No text means that it is no match at all.
struct Verdict {
  bool is_change = false;
  const char* text = nullptr;
};
inline Verdict Changed(const char* what) { return {true, what}; }
inline Verdict LeftAlone(const char* reason) { return {false, reason}; }

using Rule = std::function<Verdict(Editor&, Node&)>;

Verdict HoistLargeConstant(Editor& editor, Node& node);
Verdict RemoveDeadNode(Editor& editor, Node& node);
Verdict CancelMovement(Editor& editor, Node& node);
Verdict FuseNormalization(Editor& editor, Node& node);
Verdict FuseGelu(Editor& editor, Node& node);
Verdict FuseSilu(Editor& editor, Node& node);
Verdict FuseRotaryEmbedding(Editor& editor, Node& node);
Verdict FuseAttention(Editor& editor, Node& node);
Verdict FuseGroupNormalization(Editor& editor, Node& node);
Verdict FuseGlobalPool(Editor& editor, Node& node);
Verdict FoldPadding(Editor& editor, Node& node);
Verdict FoldChannelScale(Editor& editor, Node& node);
Verdict FuseConvolutionEpilogue(Editor& editor, Node& node);
Verdict FuseDepthwiseBlock(Editor& editor, Node& node);
Verdict ShareTiedEmbedding(Editor& editor, Node& node);
Verdict MakeCodesUnsigned(Editor& editor, Node& node);
Verdict FuseIntegerResidual(Editor& editor, Node& node);
Verdict ComputeInIntegers(Editor& editor, Node& node);
Verdict MultiplyInIntegers(Editor& editor, Node& node);
Verdict KeepWeightsNarrow(Editor& editor, Node& node);
Verdict FuseIntegerScales(Editor& editor, Node& node);
// These remember the nodes that they have seen.
Rule SimplifyShapeArithmetic();
Rule ShareCommonSubexpressions();
Rule JoinProjections();
Rule KeepChannelsLast();
Rule KeepFloat32BetweenFormulas();

inline constexpr const char* kOwnDomain = "ai.opweave";
inline constexpr const char* kMicrosoftDomain = "com.microsoft";
inline constexpr const char* kFusedDomain = "yaourt.ortops.fused_kernel.cuda";
inline constexpr Operator kAdd{"Add", 14};
inline constexpr Operator kTranspose{"Transpose", 21};

// Reasons for LeftAlone.
inline constexpr const char* kNoKernel = "the type is unknown, or this build has no kernel of its own for it";
inline constexpr const char* kRaisesRank = "a constant may raise the rank";

/// Whether broadcasting a constant of one element against x is sure to leave the shape of x.
inline bool KeepsRank(const Value* constant, const Value* x) {
  return constant == nullptr || constant->facts.rank() <= std::max<int64_t>(x->facts.rank(), 0);
}

inline bool IsLastAxis(int64_t axis, const Value* of) {
  return axis == -1 || (axis >= 0 && axis == of->facts.rank() - 1);
}

inline Tensor ListOf(const Shape& numbers) { return Tensor::From<int64_t>({std::ssize(numbers)}, numbers); }
/// 0, 1, ..., count - 1.
Shape FirstAxes(int64_t count);
/// An attribute with choices, by the name of the one that the node has.
std::string_view ChoiceOf(const Node& node, std::string_view attribute);
/// An int attribute that only some versions of the operator have; 0 if the node does not give it.
int64_t IntegerAttribute(const Node& node, std::string_view attribute);
/// A scalar of a type of float.
Tensor Scalar(int32_t element_type, double number);
/// The permutation of a Transpose, with every axis counted from the front. Nothing for another node, or if it
/// is unknown.
std::optional<Shape> PermutationOf(const Node* node);

}  // namespace opweave::passes
