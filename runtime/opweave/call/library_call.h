// The host's side of a call through an operator library's table.
#pragma once

#include "opweave/base/library_table.h"
#include "opweave/base/output_source.h"

namespace opweave::runtime {

/// Completes `call` with the threads and the outputs, runs it, and throws the library's error, if any.
void CallLibrary(const LibraryLink& link, LibraryCall call, Executor* executor, OutputSource& outputs);

}  // namespace opweave::runtime
