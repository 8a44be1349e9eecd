# Sets `result` to sources that each compile several microkernels, and so parse Highway's headers once for all.
# Highway includes a source again for each instruction set, so a batch must name itself as that source.
function(opweave_batch_microkernels result)
  set(per_batch 8)
  set(batches)
  list(LENGTH ARGN count)
  math(EXPR last "${count} - 1")
  foreach(first RANGE 0 ${last} ${per_batch})
    list(SUBLIST ARGN ${first} ${per_batch} members)
    list(TRANSFORM members REPLACE ".+" "#include \"\\0\"")
    list(JOIN members "\n" includes)
    set(batch ${CMAKE_CURRENT_BINARY_DIR}/Unity/microkernels_${first}.cc)
    set(naming "#undef HWY_TARGET_INCLUDE\n#define HWY_TARGET_INCLUDE \"${batch}\"")
    file(CONFIGURE OUTPUT ${batch} @ONLY CONTENT [[
#include "opweave/simd/targets.h"
@naming@
#include <hwy/foreach_target.h>
@includes@
@naming@
]])
    list(APPEND batches ${batch})
  endforeach()
  set(${result} ${batches} PARENT_SCOPE)
endfunction()
