#pragma once

#include "opweave/model/control_flow.h"

namespace opweave::runtime {

/// In opset 8, Scan has a batch axis and a length for each item of the batch.
ValueFunction PrepareScan(const Node& node, int64_t opset, const Bodies& bodies);

}  // namespace opweave::runtime
