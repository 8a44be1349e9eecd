#include "opweave/ops/indexing/gather_elements.h"

#include "opweave/ops/common/indices.h"

namespace opweave::ops {

void GatherElementsOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  ElementIndices::CheckShapes(inputs[kData].shape(), inputs[kIndices].shape(), attributes.axis);
  outputs.Set(kOutput, inputs[kData].element_type, inputs[kIndices].shape());
}

void GatherElementsOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                           Outputs& outputs) {
  const ElementIndices indices(context, inputs[kData], inputs[kIndices], attributes.axis);
  const TensorView target = outputs.Make(kOutput);
  VisitWidth(ElementSize(target.element_type), [&]<class Word>(std::type_identity<Word>) {
    indices.ForEach([to = target.as<Word>(), from = inputs[kData].as<Word>()](int64_t at, int64_t position) {
      CopyElement(from[position], to[at]);
    });
  });
}

}  // namespace opweave::ops
