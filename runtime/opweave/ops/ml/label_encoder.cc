#include "opweave/ops/ml/label_encoder.h"

#include "opweave/ops/common/numbers.h"
#include "opweave/ops/common/states.h"
#include "opweave/ops/common/vocabulary.h"

namespace opweave::ops {
namespace {

/// The four attributes that can give the keys, or the values.
struct TypedLists {
  static TypedLists Keys(const LabelEncoderOp::Attributes& given) {
    return {"keys", given.keys_floats, given.keys_int64s, given.keys_strings, given.keys_tensor};
  }
  static TypedLists Values(const LabelEncoderOp::Attributes& given) {
    return {"values", given.values_floats, given.values_int64s, given.values_strings, given.values_tensor};
  }

  int32_t element_type() const {
    const bool is_given[] = {!floats.empty(), !integers.empty(), !texts.empty(), tensor != nullptr};
    if (std::ranges::count(is_given, true) != 1) Fail("needs exactly one of the attributes ", name, "_*");
    if (tensor != nullptr) return tensor->element_type();
    return floats.empty() ? (texts.empty() ? kInt64 : kString) : kFloat32;
  }

  Tensor AsTensor() const {
    const int32_t type = element_type();
    if (tensor != nullptr) return tensor->Clone();
    return type == kFloat32 ? ListAsTensor(floats)
                            : (type == kString ? ListAsTensor(texts) : ListAsTensor(integers));
  }

  const char* name;
  std::span<const float> floats;
  std::span<const int64_t> integers;
  std::span<const std::string_view> texts;
  const Tensor* tensor;
};

Tensor DefaultLabel(const LabelEncoderOp::Attributes& attributes, int32_t type) {
  if (attributes.default_tensor != nullptr) return *attributes.default_tensor;
  if (type == kString) return ListAsTensor<std::string_view>({&attributes.default_string, 1});
  return VisitElementType(type, [&]<class T>(std::type_identity<T>) -> Tensor {
    if constexpr (std::is_same_v<T, std::string>) {
      return {};
    } else {
      return Tensor::From<T>({}, {IsFloatType(type) ? scalar::Convert<T>(attributes.default_float)
                                                    : scalar::Convert<T>(attributes.default_int64)});
    }
  });
}

}  // namespace

struct LabelEncoderOp::State : Translation {
  using Translation::Translation;
};

void LabelEncoderOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const int32_t key_type = TypedLists::Keys(attributes).element_type();
  if (inputs[kX].element_type != key_type)
    Fail("x is ", ElementTypeName(inputs[kX].element_type), ", but the keys are ", ElementTypeName(key_type));
  outputs.Set(kY, TypedLists::Values(attributes).element_type(), inputs[kX].shape());
}

std::shared_ptr<const LabelEncoderOp::State> LabelEncoderOp::Prepare(InstructionSet /*instruction_set*/,
                                                                     const Attributes& attributes,
                                                                     const Inputs& /*constants*/) {
  const Tensor values = TypedLists::Values(attributes).AsTensor();
  return std::make_shared<State>(TypedLists::Keys(attributes).AsTensor(), values,
                                 DefaultLabel(attributes, values.element_type()));
}

void LabelEncoderOp::Run(const Context& context, const State* state, const Attributes& attributes,
                         const Inputs& inputs, Outputs& outputs) {
  StateOrNew<LabelEncoderOp>(context, state, attributes, inputs)->Apply(context, inputs[kX], outputs);
}

}  // namespace opweave::ops
