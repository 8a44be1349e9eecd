#include "opweave/model/session.h"

#include <algorithm>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/memory/memory_budget.h"
#include "opweave/model/loading.h"

namespace opweave::runtime {
namespace {

std::string NamesText(const std::vector<ValueInfo>& values) {
  return values.empty() ? "none"
                        : Join(values, [](const ValueInfo& value) { return Concat("'", value.name, "'"); });
}

std::unordered_map<std::string, size_t> PlacesOf(const std::vector<ValueInfo>& values) {
  std::unordered_map<std::string, size_t> places;
  for (size_t place = 0; place < values.size(); ++place) places.emplace(values[place].name, place);
  return places;
}

[[noreturn]] void FailUnknown(const char* role, const std::string& name,
                              const std::vector<ValueInfo>& values) {
  Fail("the model has no ", role, " '", name, "'; it has ", NamesText(values));
}

std::string DeclaredShapeText(const std::vector<Dimension>& shape) {
  std::string text;
  for (const Dimension& dim : shape) {
    const std::string free = dim.symbol.empty() ? "?" : dim.symbol;
    text += (text.empty() ? "" : ",") + (dim.size ? std::to_string(*dim.size) : free);
  }
  return "[" + text + "]";
}

void CheckType(const ValueInfo& declared, const Value& value, const char* role) {
  const bool is_declared = declared.element_type != kUndefinedType || declared.is_sequence;
  const bool is_map = declared.key_type != kUndefinedType;
  const bool is_sequence = value.is_map() ? value.map().is_sequence() : value.is_sequence();
  if (is_declared && (value.is_nothing() ? !declared.is_optional
                                         : is_sequence != declared.is_sequence || value.is_map() != is_map)) {
    constexpr const char* kKinds[2][2] = {{"tensor", "sequence"}, {"map", "sequence of maps"}};
    Fail(role, " '", declared.name, "' is declared as a ", kKinds[is_map][declared.is_sequence], ", but is ",
         value.KindText());
  }
  if (is_map && value.is_map() && value.map().keys.element_type() != declared.key_type) {
    Fail(role, " '", declared.name, "' is declared with keys of ", ElementTypeName(declared.key_type),
         ", but has keys of ", ElementTypeName(value.map().keys.element_type()));
  }
  const int32_t type = value.element_type();
  if (declared.element_type == kUndefinedType || type == kUndefinedType || declared.element_type == type)
    return;
  Fail(role, " '", declared.name, "' is declared as ", ElementTypeName(declared.element_type), ", but is ",
       ElementTypeName(type));
}

void CheckShape(const ValueInfo& declared, const Tensor& tensor) {
  const auto fits = [](const Dimension& dim, int64_t size) { return dim.size.value_or(size) == size; };
  // Exporters declare a scalar for what callers give as [1], and ONNX Runtime takes either.
  if (declared.shape && declared.shape->empty() && tensor.size() == 1) return;
  if (!declared.shape || std::equal(declared.shape->begin(), declared.shape->end(), tensor.shape().begin(),
                                    tensor.shape().end(), fits)) {
    return;
  }
  Fail("input '", declared.name, "' is declared with shape ", DeclaredShapeText(*declared.shape),
       ", but has ", ShapeText(tensor.shape()));
}

void WarnOfUnknownOpsets(Model& model) {
  constexpr std::pair<const char*, int64_t> kNewestKnown[] = {{"", 29},
                                                              {"ai.onnx.ml", 5},
                                                              {"ai.onnx.preview", 1},
                                                              {"ai.onnx.preview.training", 1},
                                                              {"com.microsoft", 1}};
  for (const auto& [domain, newest] : kNewestKnown) {
    const auto version_in = [key = std::string(domain)](const std::map<std::string, int64_t>& opsets) {
      return opsets.contains(key) ? opsets.at(key) : 0;
    };
    int64_t version = version_in(model.opsets);
    for (const Function& function : model.functions) version = std::max(version, version_in(function.opsets));
    if (version <= newest) continue;
    model.warnings.push_back(Concat("the model imports opset ", version, " of ", DomainText(domain),
                                    ", but opweave knows it only up to ", newest,
                                    "; an operator that has changed since then runs as it did there"));
  }
}

/// A dense output whose memory nothing else refers to.
Value Unshared(const Value& value, bool was_computed) {
  if (value.is_nothing()) return value;
  if (value.is_tensor())
    return was_computed && value.tensor().is_dense() && value.tensor().is_sole_owner()
               ? value.tensor()
               : value.tensor().Clone();
  if (value.is_map()) return Map{value.map().keys.Clone(), value.map().values.Clone()};
  std::vector<Tensor> tensors = value.sequence().tensors();
  for (Tensor& tensor : tensors) tensor = tensor.Clone();
  return Sequence(std::move(tensors), value.element_type());
}

}  // namespace

RuntimeSession::RuntimeSession(Model model, const KernelContext& context, const SessionOptions& options)
    : model_(std::make_unique<Model>(std::move(model))),
      input_places_(PlacesOf(graph().inputs)),
      output_places_(PlacesOf(graph().outputs)),
      memory_limit_(options.limits.memory_bytes) {
  const KernelContext pinned = context.PinnedTo(context.tuning());
  tuning_generation_ = pinned.tuning().generation();
  WarnOfUnknownOpsets(*model_);
  program_ = MakeProgram(*model_, pinned, options);
}

const ValueInfo* RuntimeSession::FindInput(const std::string& name) const {
  const auto found = input_places_.find(name);
  return found != input_places_.end() ? &graph().inputs[found->second] : nullptr;
}

void RuntimeSession::BindInputs(const ValueFeeds& feeds, Frame& frame) const {
  static const Value kNothing;
  size_t used = 0;
  const ValueInfo* missing = nullptr;
  for (size_t index = 0; index < graph().inputs.size(); ++index) {
    const ValueInfo& input = graph().inputs[index];
    if (const auto feed = feeds.find(input.name); feed != feeds.end()) {
      CheckType(input, feed->second, "input");
      if (feed->second.is_tensor()) CheckShape(input, feed->second.tensor());
      frame.Bind(index, feed->second);
      ++used;
    }
    if (!frame.IsBound(index) && input.is_optional) frame.Bind(index, kNothing);
    if (!frame.IsBound(index) && missing == nullptr) missing = &input;
  }
  // A misspelt name explains a missing input, so it is reported first.
  if (used != feeds.size()) {
    for (const auto& [name, value] : feeds) {
      if (FindInput(name) == nullptr) FailUnknown("input", name, graph().inputs);
    }
  }
  if (missing != nullptr) Fail("input '", missing->name, "' is missing");
}

std::vector<Value> RuntimeSession::RunOnValues(const ValueFeeds& feeds,
                                               const std::vector<std::string>& output_names,
                                               const RunOptions& options) const {
  const std::vector<ValueInfo>& outputs = graph().outputs;
  for (const std::string& name : output_names) {
    if (!output_places_.contains(name)) FailUnknown("output", name, outputs);
  }
  Destinations destinations(feeds, outputs);
  for (const auto& [name, tensor] : options.out) {
    if (!output_places_.contains(name)) FailUnknown("output", name, outputs);
    destinations.Add(output_places_.at(name), tensor);
  }
  if (options.allocate) destinations.AddOthers(options.allocate);
  const Interruption interruption(options.stop);
  Interruption::Check();
  const auto pool = pools_->Take();
  const MemoryBudget budget(memory_limit_, pool->idle_bytes());
  const BufferPool::Scope scope(*pool);
  const auto frame = program_->LeaseFrame({});
  BindInputs(feeds, *frame);
  destinations.Direct(*frame);
  frame->Run(options.profile);

  std::vector<Value> results(output_names.empty() ? outputs.size() : output_names.size());
  for (size_t place = 0; place < results.size(); ++place) {
    const size_t index = output_names.empty() ? place : output_places_.at(output_names[place]);
    CheckType(outputs[index], frame->output(index), "output");
    if (const Tensor* given = destinations.Find(index, frame->output(index))) {
      results[place] = *given;
      continue;
    }
    try {
      results[place] = Unshared(frame->output(index), frame->Owns(program_->output_slot(index)));
    } catch (const Error& error) {
      Fail("output '", outputs[index].name, "': ", error.what());
    }
  }
  destinations.Fill(*frame);
  frame->ReleaseOutputs();
  return results;
}

std::vector<Tensor> RuntimeSession::Run(const Feeds& feeds, const std::vector<std::string>& output_names,
                                        const RunOptions& options) const {
  std::vector<Tensor> tensors;
  for (const Value& result : RunOnValues({feeds.begin(), feeds.end()}, output_names, options)) {
    if (!result.is_tensor()) Fail("an output is ", result.KindText(), "; call RunOnValues");
    tensors.push_back(result.tensor());
  }
  return tensors;
}

}  // namespace opweave::runtime
