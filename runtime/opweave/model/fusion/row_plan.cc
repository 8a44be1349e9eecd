#include "opweave/model/fusion/row_plan.h"

#include <algorithm>
#include <map>

#include "opweave/base/error.h"
#include "opweave/call/checks.h"
#include "opweave/graph/schedule.h"
#include "opweave/op/inputs.h"
#include "opweave/op/outputs.h"

namespace opweave::runtime {
namespace {

constexpr size_t kNoOperand = SIZE_MAX;
constexpr int64_t kLeastBytesWorthTiling = 256 << 10;
constexpr int64_t kRowTileBytes = 32 << 10;
/// A tile of longer rows would leave the cache, and could not be shared among threads.
constexpr int64_t kLongestTiledRowBytes = 256 << 10;

class RowPlanner {
 public:
  RowPlanner(std::span<const Instruction> instructions, std::span<const Value* const> values)
      : values_(values) {
    for (const Instruction& instruction : instructions)
      released_.insert(released_.end(), instruction.released.begin(), instruction.released.end());
    for (const Instruction& instruction : instructions) {
      for (const Instruction& node : instruction.nodes()) Describe(node);
    }
  }

  std::optional<RowPlan> Run() && {
    if (!ChooseTiles() || !SetSmallerAside()) return std::nullopt;
    PlaceResults();
    return std::move(plan_);
  }

 private:
  using Operand = RowPlan::Operand;

  size_t InputOf(const Instruction& node, size_t input, int32_t first_type) {
    const size_t slot = input < node.inputs.size() ? node.inputs[input] : Schedule::kAbsent;
    if (const auto found = operand_of_.find(slot); found != operand_of_.end()) return found->second;
    const Value* from_attribute =
        slot == Schedule::kAbsent ? node.spec->AttributeInput(input, first_type) : nullptr;
    if (slot == Schedule::kAbsent && from_attribute == nullptr) return kNoOperand;
    const TensorView view = HostView((from_attribute != nullptr ? from_attribute : values_[slot])->tensor());
    if (from_attribute == nullptr) operand_of_[slot] = plan_.operands.size();
    plan_.operands.push_back({Operand::Place::kInput,
                              slot,
                              from_attribute,
                              view.element_type,
                              {view.dims, view.dims + view.rank},
                              0});
    return plan_.operands.size() - 1;
  }

  void Describe(const Instruction& node) {
    const BoundOperator& bound = node.spec->bound();
    const OperatorRow& row = bound.row();
    const AttributeValue* attributes = node.spec->attributes().values();
    RowPlan::Call call{&node, bound.OnOneThread(), {}, std::max(node.inputs.size(), row.inputs.size())};
    for (size_t input = 0; input < call.inputs; ++input) {
      const bool has_first = input > 0 && call.operands[0] != kNoOperand;
      call.operands.push_back(
          InputOf(node, input, has_first ? plan_.operands[call.operands[0]].element_type : kUndefinedType));
    }
    std::vector<TensorView> views(call.inputs);
    for (size_t input = 0; input < call.inputs; ++input) {
      if (call.operands[input] == kNoOperand) continue;
      const Operand& operand = plan_.operands[call.operands[input]];
      views[input] = {nullptr,
                      operand.shape.data(),
                      nullptr,
                      static_cast<uint32_t>(operand.shape.size()),
                      operand.element_type,
                      Device::kCpu};
      if (!InputRow(row, input).host) continue;
      views[input] = (operand.from_attribute != nullptr ? operand.from_attribute : values_[operand.slot])
                         ->tensor()
                         .view();
      if (views[input].strides != nullptr) Fail("the list is strided");
      lists_.push_back(call.operands[input]);
    }
    const VariantRow& variant = bound.SelectVariant(views, attributes);
    std::vector<ops::OutputFacts::Entry> results(row.outputs.size());
    ops::OutputFacts facts(results, results.size());
    if (row.routine != nullptr) row.routine->infer(ops::Inputs(row, views), attributes, facts);
    for (size_t output = 0; row.routine == nullptr && output < results.size(); ++output)
      facts.Set(output, variant.types[row.inputs.size() + output],
                bound.OutputShape(views, attributes, output).view());
    if (row.routine != nullptr) row_axes_ = std::max(row_axes_, facts.row_axes());

    for (size_t output = 0; output < results.size(); ++output) {
      const size_t slot = output < node.outputs.size() ? node.outputs[output] : Schedule::kAbsent;
      const auto& [element_type, has_shape, shape] = results[output];
      const bool is_left_out = slot == Schedule::kAbsent && row.outputs[output].optional;
      call.operands.push_back(is_left_out ? kNoOperand : plan_.operands.size());
      if (is_left_out) continue;
      if (!has_shape || slot == Schedule::kAbsent) Fail("a result has no place");
      operand_of_[slot] = plan_.operands.size();
      const bool is_kept = std::ranges::count(released_, slot) == 0;
      plan_.operands.push_back({is_kept ? Operand::Place::kResult : Operand::Place::kScratch,
                                slot,
                                nullptr,
                                element_type,
                                {shape.dims, shape.dims + shape.rank},
                                0});
    }
    plan_.calls.push_back(std::move(call));
  }

  static int64_t SizeOf(const Operand& operand) {
    return CheckedElementCount(operand.shape) * static_cast<int64_t>(ElementSize(operand.element_type));
  }

  bool ChooseTiles() {
    const Operand& largest = *std::ranges::max_element(plan_.operands, {}, SizeOf);
    rank_ = largest.shape.size();
    const auto is_unfit = [this](const Operand& operand) {
      return operand.element_type == kString || operand.shape.size() > rank_ ||
             ElementCount(operand.shape) == 0;
    };
    if (row_axes_ >= rank_ || SizeOf(largest) < kLeastBytesWorthTiling ||
        std::ranges::any_of(plan_.operands, is_unfit))
      return false;
    plan_.batch.assign(largest.shape.begin(), largest.shape.end() - static_cast<ptrdiff_t>(row_axes_));
    plan_.bytes = 2 * SizeOf(largest);
    int64_t bytes = SizeOf(largest) / ElementCount(plan_.batch);
    if (bytes > kLongestTiledRowBytes) return false;
    for (plan_.cut_axis = plan_.batch.size() - 1;
         plan_.cut_axis > 0 && bytes * plan_.batch[plan_.cut_axis] <= kRowTileBytes;)
      bytes *= plan_.batch[plan_.cut_axis--];
    const int64_t length = plan_.batch[plan_.cut_axis];
    plan_.tile_length = DivideUp(length, DivideUp(length, std::max<int64_t>(kRowTileBytes / bytes, 1)));
    plan_.tiles = ElementCount(Dims(plan_.batch).first(plan_.cut_axis)) * DivideUp(length, plan_.tile_length);
    plan_.buffer_bytes = RoundUp(bytes * plan_.tile_length, 64);
    for (Operand& operand : plan_.operands) operand.first_axis = rank_ - operand.shape.size();
    for (const size_t list : lists_) plan_.operands[list].first_axis = rank_;
    return true;
  }

  bool HasWholeBatch(const Operand& operand) const {
    return operand.first_axis == 0 && operand.shape.size() >= plan_.batch.size() &&
           SameShape(Dims(operand.shape).first(plan_.batch.size()), plan_.batch);
  }

  /// An input whose elements are not read, such as CastLike's second, may have any shape.
  bool BroadcastsToBatch(const Operand& operand) const {
    for (size_t axis = operand.first_axis; axis < plan_.batch.size(); ++axis) {
      const int64_t length = operand.shape[axis - operand.first_axis];
      if (length != 1 && length != plan_.batch[axis]) return false;
    }
    return true;
  }

  /// Moves the nodes whose results lack some of the batch to `smaller`. False if the rest cannot be tiled, or
  /// is one node.
  bool SetSmallerAside() {
    std::vector<RowPlan::Call> tiled;
    std::vector<bool> has_lost_axes(plan_.operands.size());
    for (RowPlan::Call& call : plan_.calls) {
      std::vector<Operand*> inputs;
      std::vector<Operand*> outputs;
      for (size_t place = 0; place < call.operands.size(); ++place) {
        if (call.operands[place] == kNoOperand) continue;
        if (has_lost_axes[call.operands[place]]) return false;
        (place < call.inputs ? inputs : outputs).push_back(&plan_.operands[call.operands[place]]);
      }
      const bool reads_batch =
          std::ranges::any_of(inputs, [this](const Operand* input) { return HasWholeBatch(*input); });
      for (Operand* output : outputs) {
        // A reduction that drops its axes keeps the first ones.
        if (reads_batch && call.node->routine() != nullptr && output->first_axis != 0) {
          if (outputs.size() > 1) return false;
          has_lost_axes[output - plan_.operands.data()] = true;
          output->first_axis = 0;
        }
      }
      if (std::ranges::all_of(outputs, [this](const Operand* output) { return HasWholeBatch(*output); })) {
        if (!std::ranges::all_of(inputs, [this](const Operand* input) { return BroadcastsToBatch(*input); }))
          return false;
        tiled.push_back(std::move(call));
        continue;
      }
      if (reads_batch) return false;
      plan_.smaller.push_back(call.node);
      for (Operand* output : outputs) output->place = Operand::Place::kInput;
    }
    plan_.calls = std::move(tiled);
    return plan_.calls.size() > 1 &&
           std::ranges::any_of(plan_.calls, [](const auto& call) { return call.node->routine() != nullptr; });
  }

  /// Values that are never needed at once share a buffer, and a result may replace an input that ends here.
  void PlaceResults() {
    std::vector<size_t> last_use(plan_.operands.size());
    for (size_t index = 0; index < plan_.calls.size(); ++index) {
      for (const size_t operand : plan_.calls[index].operands) {
        if (operand != kNoOperand) last_use[operand] = index;
      }
    }
    std::vector<size_t> busy_until;
    std::vector<bool> is_given_away(plan_.operands.size());
    for (size_t index = 0; index < plan_.calls.size(); ++index) {
      const RowPlan::Call& call = plan_.calls[index];
      const bool may_run_in_place =
          call.node->routine() == nullptr && call.operands.size() == call.inputs + 1;
      for (const size_t output : std::span(call.operands).subspan(call.inputs)) {
        if (output == kNoOperand) continue;
        Operand& result = plan_.operands[output];
        if (result.place == Operand::Place::kScratch) {
          result.buffer = std::ranges::find_if(busy_until, [index](size_t end) { return end < index; }) -
                          busy_until.begin();
          busy_until.resize(std::max(busy_until.size(), result.buffer + 1));
          busy_until[result.buffer] = last_use[output];
          continue;
        }
        for (size_t input = 0; input < plan_.operands.size() && result.donor == kNoOperand; ++input) {
          const Operand& donor = plan_.operands[input];
          if (donor.place != Operand::Place::kInput || is_given_away[input] ||
              std::ranges::count(released_, donor.slot) == 0 || donor.first_axis != 0 ||
              donor.shape != result.shape || donor.element_type != result.element_type ||
              last_use[input] + (may_run_in_place ? 0 : 1) > index) {
            continue;
          }
          result.donor = input;
          is_given_away[input] = true;
        }
      }
    }
    plan_.buffers = busy_until.size();
  }

  std::span<const Value* const> values_;
  std::vector<size_t> released_;
  std::map<size_t, size_t> operand_of_;  ///< By slot.
  std::vector<size_t> lists_;            ///< The operands that list axes.
  size_t row_axes_ = 0;
  size_t rank_ = 0;
  RowPlan plan_;
};

}  // namespace

std::optional<RowPlan> PlanRows(std::span<const Instruction> instructions,
                                std::span<const Value* const> values) {
  try {
    return RowPlanner(instructions, values).Run();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace opweave::runtime
