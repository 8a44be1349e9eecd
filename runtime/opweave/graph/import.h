#pragma once

#include "opweave/graph/editor.h"
#include "opweave/graph/schedule.h"

namespace opweave::graph {

/// Fills the editor's main graph, in the order of the schedule, and infers its facts.
void Import(runtime::Graph source, const runtime::Schedule& schedule, Editor& editor);

}  // namespace opweave::graph
