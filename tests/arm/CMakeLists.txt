# The NEON check as a project of its own, for a cross compiler. `make test-arm` runs it under QEMU.
cmake_minimum_required(VERSION 3.22)
project(opweave_neon_check LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
include(../../cmake/source_lists.cmake)
include(../../cmake/compile_options.cmake)

# Only Highway's own folder, so that no other header of the host is seen.
find_path(HIGHWAY_HEADERS hwy/highway.h HINTS /usr/include REQUIRED)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${HIGHWAY_HEADERS}/hwy ${PROJECT_BINARY_DIR}/include/hwy SYMBOLIC)

file(GLOB kernels ${root}/generated/opweave/kernels.cc ${root}/generated/opweave/kernels/*.cc)
add_executable(neon_check neon_check.cc ${kernels} ${OPWEAVE_BASE_SOURCES} ${OPWEAVE_REFERENCE_SOURCES})
target_include_directories(neon_check PRIVATE ${root}/runtime ${root}/generated ${root}/tests)
target_include_directories(neon_check SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/include)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(neon_check PROPERTIES UNITY_BUILD ON)
target_link_options(neon_check PRIVATE -static)
