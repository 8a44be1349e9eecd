// Shape inference for the templates that run no handwritten operator. hot_path_templates.yaml names these,
// and fixes the order of the attributes that they read.
#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::ops {

void InferSameShape(const Inputs& inputs, const runtime::AttributeValue* attributes, OutputFacts& outputs);
void InferSameShapeInFloat32(const Inputs& inputs, const runtime::AttributeValue* attributes,
                             OutputFacts& outputs);
void InferReduction(const Inputs& inputs, const runtime::AttributeValue* attributes, OutputFacts& outputs);
void InferLayerNormalization(const Inputs& inputs, const runtime::AttributeValue* attributes,
                             OutputFacts& outputs);
void InferRmsNormalization(const Inputs& inputs, const runtime::AttributeValue* attributes,
                           OutputFacts& outputs);

}  // namespace opweave::ops
