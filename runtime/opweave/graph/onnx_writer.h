#pragma once

#include <string>

#include "opweave/graph/editor.h"

namespace opweave::graph {

/// A serialised ModelProto with the type and shape of every value. A node from another opset than the model's
/// becomes a function. Throws if the result would pass protobuf's limit of 2 GiB.
std::string SerializeModel(const Editor& editor, const std::map<std::string, int64_t>& opsets);

}  // namespace opweave::graph
