#include "opweave/model/control_flow.h"

#include <algorithm>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/model/iteration.h"
#include "opweave/model/scan.h"

namespace opweave::runtime {
namespace {

using Inputs = Program::Values;

template <class T>
T ReadScalar(const Value* value, const char* name) {
  if (value == nullptr) Fail(name, " is required");
  if (!value->is_tensor()) Fail(name, " must be a tensor, not ", value->KindText());
  const Tensor& tensor = value->tensor();
  if (tensor.element_type() != kElementTypeOf<T> || tensor.size() != 1 || tensor.device() != Device::kCpu) {
    Fail(name, " must hold one ", ElementTypeName(kElementTypeOf<T>), " on the CPU, but is ",
         ElementTypeName(tensor.element_type()), " ", ShapeText(tensor.shape()));
  }
  return static_cast<T>(*static_cast<const StoredAs<T>*>(tensor.data()));
}

ValueFunction PrepareIf(const Node& node, const Bodies& bodies) {
  CheckAttributeNames(node, {"then_branch", "else_branch"});
  if (node.inputs.size() != 1) Fail("expected 1 input (cond), but got ", node.inputs.size());
  return [yes = RequireBody(bodies, "then_branch", 0, node.outputs.size()),
          no = RequireBody(bodies, "else_branch", 0, node.outputs.size())](Inputs inputs,
                                                                           std::vector<Value>& outputs) {
    const bool condition = ReadScalar<bool>(inputs[0], "cond");
    const auto frame = (condition ? yes : no).LeaseFrame(inputs);
    WithPlace(condition ? "then_branch" : "else_branch", [&] { frame->Run(); });
    for (size_t output = 0; output < outputs.size(); ++output) outputs[output] = frame->output(output);
    frame->ReleaseOutputs();
  };
}

/// A scalar in the rank that the body declares for it: older exporters write [1].
template <class T>
void SetScalar(Value& scalar, const ValueInfo& declared, T value) {
  constexpr int64_t kOne[] = {1};
  scalar.Release();
  Tensor& tensor = scalar.AsNewTensor();
  tensor.Remake(kElementTypeOf<T>, Dims(kOne).first(declared.shape && declared.shape->size() == 1 ? 1 : 0));
  *tensor.view().as<T>() = value;
}

ValueFunction PrepareLoop(const Node& node, const Bodies& bodies) {
  CheckAttributeNames(node, {"body"});
  const size_t given = node.inputs.size();
  const size_t carried = std::max<size_t>(given, 2) - 2;
  const Body body = RequireBody(bodies, "body", 2 + carried, 1 + std::max(carried, node.outputs.size()));
  return [=](Inputs inputs, std::vector<Value>& outputs) {
    const bool has_count = given > 0 && inputs[0] != nullptr;
    const bool has_condition = given > 1 && inputs[1] != nullptr;
    const int64_t trips = has_count ? ReadScalar<int64_t>(inputs[0], "the trip count") : INT64_MAX;
    Iteration iteration(body, inputs, inputs.subspan(given - carried, carried), 2, 1, outputs.size());
    // As in ONNX Runtime, the body can end the loop even if the node has no condition.
    Value going_on;
    Value number;
    SetScalar(going_on, body.graph().inputs[1], true);
    bool goes_on = !has_condition || ReadScalar<bool>(inputs[1], "the condition");
    iteration.frame().Bind(0, number);
    iteration.frame().Bind(1, going_on);
    for (int64_t trip = 0; trip < trips && goes_on; ++trip) {
      SetScalar(number, body.graph().inputs[0], trip);
      iteration.Step(
          [&] { goes_on = ReadScalar<bool>(&iteration.frame().output(0), "the body's condition"); });
    }
    going_on.Release();
    number.Release();
    for (size_t output = 0; output < outputs.size(); ++output)
      outputs[output] =
          output < carried ? iteration.state(output) : iteration.Stacked(output - carried, 0, false);
  };
}

ValueFunction PrepareSequenceMap(const Node& node, const Bodies& bodies) {
  CheckAttributeNames(node, {"body"});
  const size_t given = node.inputs.size();
  if (given == 0) Fail("needs a sequence as its first input");
  return [given, body = RequireBody(bodies, "body", given, node.outputs.size()),
          pack = GetSequenceMapPackFn()](Inputs inputs, std::vector<Value>& outputs) {
    for (size_t input = 0; input < given; ++input) {
      if (inputs[input] == nullptr) Fail("input ", input, " is required");
      if (inputs[input]->is_sequence() && inputs[input]->sequence().size() != inputs[0]->sequence().size()) {
        Fail("input ", input, " has ", inputs[input]->sequence().size(), " tensors, but the first has ",
             inputs[0]->sequence().size());
      }
    }
    Iteration iteration(body, inputs, {}, 0, 0, outputs.size());
    std::vector<Value> elements(given);
    for (size_t index = 0; index < inputs[0]->sequence().size(); ++index) {
      for (size_t input = 0; input < given; ++input) {
        elements[input] = inputs[input]->is_sequence() ? inputs[input]->sequence()[index] : *inputs[input];
        iteration.frame().Bind(input, elements[input]);
      }
      iteration.Step([] {});
    }
    for (size_t output = 0; output < outputs.size(); ++output)
      outputs[output] = pack(iteration.collected(output));
  };
}

}  // namespace

bool IsControlFlow(const Node& node) {
  const std::string& name = node.op_type;
  return (name == "If" || name == "Loop" || name == "Scan" ||
          (name == "SequenceMap" && GetSequenceMapPackFn())) &&
         CanonicalDomain(node.domain).empty();
}

ValueFunction PrepareControlFlow(const Node& node, int64_t opset, const Bodies& bodies) {
  if (node.op_type == "If") return PrepareIf(node, bodies);
  if (node.op_type == "Loop") return PrepareLoop(node, bodies);
  return node.op_type == "Scan" ? PrepareScan(node, opset, bodies) : PrepareSequenceMap(node, bodies);
}

}  // namespace opweave::runtime
