# The GPU checks as a project of their own, which needs only nvcc and CMake. `make test-gpu` runs it.
cmake_minimum_required(VERSION 3.22)
project(opweave_gpu_check LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
include(../../cmake/source_lists.cmake)
include(../../cmake/compile_options.cmake)
include(../../cmake/cuda_sources.cmake)

# An operator's shape inference lies in its CPU source, and serves its CUDA kernel too.
file(GLOB operators CONFIGURE_DEPENDS ${root}/runtime/opweave/ops/movement/*.cc ${root}/runtime/opweave/routines/movement.cc)
add_library(opweave_base STATIC ${OPWEAVE_BASE_SOURCES} ${operators} without_microkernels.cc)
target_link_libraries(opweave_base PUBLIC ${CMAKE_DL_LIBS})
target_include_directories(opweave_base PUBLIC ${root}/runtime ${root}/generated)
opweave_generated_cuda(generated opweave ${root}/generated)
opweave_generated_cuda(gallery gallery ${root}/tests/generated)
opweave_add_cuda_library(opweave_cuda ${OPWEAVE_CUDA_SOURCES} ${generated} ${gallery})
target_include_directories(opweave_cuda PUBLIC ${root}/tests/generated)

opweave_add_cuda_library(gpu_accuracy accuracy.cu)
target_include_directories(gpu_accuracy PUBLIC ${root}/tests)

add_executable(gpu_check gpu_check.cc bandwidth.cc device_checks.cc device_runner.cc gallery.cc
               ${OPWEAVE_REFERENCE_SOURCES})
target_link_libraries(gpu_check PRIVATE gpu_accuracy opweave_cuda CUDA::cudart_static)
set_target_properties(opweave_base opweave_cuda gpu_check PROPERTIES CXX_STANDARD 20)
