// Decides which results may stay strided windows, instead of being copied.
#pragma once

#include "opweave/model/program.h"

namespace opweave::runtime {

/// By step: the layouts that all the readers of its results take.
std::vector<Strides> FindAllowedStrides(const Graph& graph, const Schedule& schedule,
                                        const Preparation& preparation);

/// Has a window onto a part of a tensor copied after all, if it would keep the whole alive across other work.
void CopyLongLivedParts(InstructionList& list);

}  // namespace opweave::runtime
