# Compiles CUDA sources with nvcc. Shared by the main build and the GPU checks.

set(OPWEAVE_CUDA_GENCODE ${OPWEAVE_DEFAULT_GENCODE} CACHE STRING "nvcc's --generate-code value")
set(OPWEAVE_CUDA_BATCH_SIZE 1 CACHE STRING "How many generated shards nvcc compiles as one source")
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES OFF)
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)

# Joins the list of sources into batches, each of which pays for its headers once. CMake before 3.31 has no
# unity build for CUDA.
function(opweave_batch_cuda_sources list)
  if(OPWEAVE_CUDA_BATCH_SIZE LESS 2)
    return()
  endif()
  list(LENGTH ${list} count)
  math(EXPR last "${count} - 1")
  set(batches)
  foreach(first RANGE 0 ${last} ${OPWEAVE_CUDA_BATCH_SIZE})
    list(SUBLIST ${list} ${first} ${OPWEAVE_CUDA_BATCH_SIZE} lines)
    list(TRANSFORM lines REPLACE ".+" "#include \"\\0\"\n")
    string(CONCAT text ${lines})
    file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/batch_${first}.cu CONTENT "${text}")
    list(APPEND batches ${CMAKE_CURRENT_BINARY_DIR}/batch_${first}.cu)
  endforeach()
  set(${list} ${batches} PARENT_SCOPE)
endfunction()

function(opweave_add_cuda_library target)
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${root}/cuda>)
  # Linked statically, the runtime loads without a driver, and reports its absence on first use.
  target_link_libraries(${target} PUBLIC opweave_base PRIVATE CUDA::cudart_static)
  # The standard is a flag because CMake before 3.25.2 does not know C++20 for nvcc. Without --fmad=false,
  # nvcc fuses a * b + c.
  set(flags -std=c++20 --fmad=false --expt-relaxed-constexpr --ptxas-options=--warn-on-spills)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    list(APPEND flags --generate-code=${OPWEAVE_CUDA_GENCODE})
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF CUDA_STANDARD_REQUIRED OFF)
endfunction()
