# The sources that more than one target compiles.
set(root ${CMAKE_CURRENT_LIST_DIR}/..)
cmake_path(NORMAL_PATH root)

# The lowest layers depend on no library.
file(GLOB OPWEAVE_BASE_SOURCES CONFIGURE_DEPENDS ${root}/runtime/opweave/base/*.cc ${root}/runtime/opweave/call/*.cc
     ${root}/runtime/opweave/memory/*.cc ${root}/runtime/opweave/op/*.cc ${root}/runtime/opweave/pipeline/*.cc
     ${root}/runtime/opweave/rowwise/*.cc)
# An operator library needs these as well.
file(GLOB abi_sources CONFIGURE_DEPENDS ${root}/runtime/opweave/abi/*.cc)
list(APPEND OPWEAVE_BASE_SOURCES ${abi_sources} ${root}/runtime/opweave/platform/available_cpus.cc
     ${root}/runtime/opweave/platform/control_groups.cc ${root}/runtime/opweave/platform/instruction_set.cc
     ${root}/runtime/opweave/platform/process_affinity.cc)
file(GLOB_RECURSE OPWEAVE_CUDA_SOURCES CONFIGURE_DEPENDS ${root}/cuda/*.cc ${root}/cuda/*.cu)

# The scalar references, which need no test framework.
set(OPWEAVE_REFERENCE_SOURCES operator_cases.cc reference_trial.cc row_trial.cc template_cases.cc test_tensors.cc)
list(TRANSFORM OPWEAVE_REFERENCE_SOURCES PREPEND ${root}/tests/support/)

# Sets `result` to a generated library's CUDA sources.
function(opweave_generated_cuda result library folder)
  include(${folder}/sources.cmake)
  list(TRANSFORM CUDA_SHARDS REPLACE ".+" "${folder}/${library}/kernels/\\0.cu")
  set(${result} ${CUDA_SHARDS} PARENT_SCOPE)
endfunction()
