#pragma once

#include <vector>

#include "opweave/rowwise/plan.h"

namespace opweave::rowwise {

/// Finds the axes along which steps do not depend on each other, and groups the steps that share them. It
/// marks the temporaries that cross groups as shared, and gives the others their batch axes.
std::vector<Group> GroupSteps(const Program& program, std::vector<Step> steps, std::vector<Buffer>& buffers);

}  // namespace opweave::rowwise
