// Decides which results may stay strided views, instead of being copied.
#pragma once

#include "opweave/model/program.h"

namespace opweave::runtime {

/// By step: the layouts that all the readers of its results take.
std::vector<Strides> FindAllowedStrides(const Graph& graph, const Schedule& schedule,
                                        const Preparation& preparation);

/// Turns a view of a part of a tensor back into a copy, if it would keep the whole alive across other work.
void CopyLongLivedParts(InstructionList& list);

}  // namespace opweave::runtime
