#include "opweave/model/scan.h"

#include <algorithm>

#include "opweave/base/strided_copy.h"
#include "opweave/base/window.h"
#include "opweave/memory/memory_budget.h"
#include "opweave/model/iteration.h"

namespace opweave::runtime {
namespace {

/// A list with one entry for each scanned input or output; zeros if the node lacks it.
std::vector<int64_t> ListFor(const Node& node, const char* name, size_t count) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) return std::vector<int64_t>(count);
  const auto* list = std::get_if<std::vector<int64_t>>(&found->second);
  if (list == nullptr || list->size() != count)
    Fail("attribute '", name, "' must be a list of ", count, " ints");
  return *list;
}

std::vector<int64_t> DirectionsFor(const Node& node, const char* name, size_t count) {
  std::vector<int64_t> directions = ListFor(node, name, count);
  for (const int64_t direction : directions) {
    if (direction != 0 && direction != 1) Fail("attribute '", name, "' must hold 0 or 1, not ", direction);
  }
  return directions;
}

class Scanner {
 public:
  Scanner(const Node& node, bool is_batched, const Bodies& bodies) : first_(is_batched ? 1 : 0) {
    is_batched
        ? CheckAttributeNames(node, {"body", "num_scan_inputs", "directions"})
        : CheckAttributeNames(node, {"body", "num_scan_inputs", "scan_input_axes", "scan_input_directions",
                                     "scan_output_axes", "scan_output_directions"});
    const size_t given = std::max(node.inputs.size(), first_) - first_;
    const auto found = node.attributes.find("num_scan_inputs");
    const int64_t* count = found != node.attributes.end() ? std::get_if<int64_t>(&found->second) : nullptr;
    if (count == nullptr || *count < 1 || *count > static_cast<int64_t>(given))
      Fail("attribute 'num_scan_inputs' must be an int from 1 to the number of inputs, ", given);
    scanned_ = *count;
    carried_ = given - scanned_;
    body_ = RequireBody(bodies, "body", given, std::max(carried_, node.outputs.size()));
    const size_t collected = body_.graph().outputs.size() - carried_;
    input_axes_ = ListFor(node, "scan_input_axes", scanned_);
    input_directions_ = DirectionsFor(node, is_batched ? "directions" : "scan_input_directions", scanned_);
    output_axes_ = ListFor(node, "scan_output_axes", collected);
    output_directions_ = DirectionsFor(node, "scan_output_directions", collected);
  }

  void operator()(Program::Values inputs, std::vector<Value>& outputs) const {
    const Program::Values own = inputs.subspan(first_, carried_ + scanned_);
    for (size_t input = 0; input < own.size(); ++input) {
      if (own[input] == nullptr) Fail("input ", first_ + input, " is required");
    }
    first_ == 0 ? Scan(inputs, own, outputs) : ScanBatch(inputs, own, outputs);
  }

 private:
  void Scan(Program::Values inputs, Program::Values own, std::vector<Value>& outputs) const {
    const auto axis_of = [&](size_t input) {
      return NormalAxis(input_axes_[input], own[carried_ + input]->tensor().shape().size());
    };
    const auto length_of = [&](size_t input) {
      return own[carried_ + input]->tensor().shape()[axis_of(input)];
    };
    const int64_t length = length_of(0);
    for (size_t input = 1; input < scanned_; ++input) {
      if (length_of(input) != length)
        Fail("scan input ", input, " has length ", length_of(input), ", but the first has ", length);
    }
    Iteration iteration(body_, inputs, own.first(carried_), 0, 0, outputs.size());
    std::vector<Value> slices(scanned_);
    for (int64_t step = 0; step < length; ++step) {
      for (size_t input = 0; input < scanned_; ++input) {
        Window slice(HostView(own[carried_ + input]->tensor()));
        slices[input] = Tensor::CopyOf(
            slice.Select(axis_of(input), input_directions_[input] != 0 ? length - 1 - step : step).view());
        iteration.frame().Bind(carried_ + input, slices[input]);
      }
      iteration.Step([] {});
    }
    for (size_t output = 0; output < outputs.size(); ++output) {
      const size_t index = output - carried_;
      outputs[output] = output < carried_
                            ? iteration.state(output)
                            : iteration.Stacked(index, output_axes_[index], output_directions_[index] != 0);
    }
  }

  /// Scans each item of the batch on its own. Outputs are padded with zeros to the full length.
  void ScanBatch(Program::Values inputs, Program::Values own, std::vector<Value>& outputs) const {
    const std::vector<int64_t> lengths = LengthsOfBatch(inputs[0], own);
    const int64_t longest = own[carried_]->tensor().shape()[1];
    std::vector<std::vector<Tensor>> results(outputs.size());
    std::vector<Value> items(own.size());
    std::vector<const Value*> pointers(own.size());
    for (size_t item = 0; item < lengths.size(); ++item) {
      for (size_t input = 0; input < own.size(); ++input) {
        Window window(HostView(own[input]->tensor()));
        window.Select(0, static_cast<int64_t>(item));
        if (input >= carried_) window.Narrow(0, 0, lengths[item]);
        pointers[input] = &(items[input] = Tensor::CopyOf(window.view()));
      }
      Scan(inputs, pointers, outputs);
      for (size_t output = 0; output < outputs.size(); ++output)
        results[output].push_back(outputs[output].tensor());
    }
    for (size_t output = 0; output < outputs.size(); ++output) {
      if (output >= carried_) PadToLength(results[output], longest);
      outputs[output] = Stack(results[output], 0);
    }
  }

  std::vector<int64_t> LengthsOfBatch(const Value* given, Program::Values own) const {
    const Shape& first = own[carried_]->tensor().shape();
    for (size_t input = own.size(); input-- > 0;) {
      const Shape& shape = own[input]->tensor().shape();
      const size_t shared = input < carried_ ? 1 : 2;
      if (first.size() < 2 || shape.size() < shared ||
          !SameShape(Dims(shape).first(shared), Dims(first).first(shared)) || shape[0] == 0)
        Fail("input ", first_ + input, " of shape ", ShapeText(shape),
             " lacks the batch, or the length, of the others");
    }
    // Empty items take room too, so their number is checked before any is made.
    MemoryBudget::Charge().Add(first[0] * 2 * sizeof(Tensor));
    if (given == nullptr) return std::vector<int64_t>(first[0], first[1]);
    const Tensor dense = given->tensor().Clone();
    const auto lengths = dense.values<int64_t>();
    const auto fits = [&first](int64_t length) { return length >= 0 && length <= first[1]; };
    if (dense.size() != first[0] || !std::all_of(lengths.begin(), lengths.end(), fits))
      Fail("sequence_lens must hold ", first[0], " lengths from 0 to ", first[1]);
    return {lengths.begin(), lengths.end()};
  }

  static void PadToLength(std::vector<Tensor>& items, int64_t length) {
    // An item that was never scanned does not know its shape.
    const Tensor example =
        *std::max_element(items.begin(), items.end(),
                          [](const Tensor& a, const Tensor& b) { return a.shape()[0] < b.shape()[0]; });
    for (Tensor& item : items) {
      const int64_t scanned = item.shape()[0];
      Shape shape = (scanned > 0 ? item : example).shape();
      shape[0] = length;
      const Tensor padded((scanned > 0 ? item : example).element_type(), shape);
      Clear(padded.view());
      CopyView(item.view(), Window(padded.view()).Narrow(0, 0, scanned).view());
      item = padded;
    }
  }

  size_t first_;  ///< The node's first input that the body sees.
  size_t carried_;
  size_t scanned_;
  Body body_;
  std::vector<int64_t> input_axes_;
  std::vector<int64_t> input_directions_;
  std::vector<int64_t> output_axes_;
  std::vector<int64_t> output_directions_;
};

}  // namespace

ValueFunction PrepareScan(const Node& node, int64_t opset, const Bodies& bodies) {
  return Scanner(node, opset < 9, bodies);
}

}  // namespace opweave::runtime
