// Aliases of abi/format_1.h, for source compatibility.
#pragma once

#include "opweave/abi/format_1.h"

namespace opweave::runtime {

using format_1::LibraryCall;
using format_1::LibraryHost;
using format_1::LibraryTable;

inline constexpr uint32_t kLibraryFormat = format_1::kFormat;
inline constexpr const char* kLibraryTableSymbol = format_1::kTableSymbol;

}  // namespace opweave::runtime
