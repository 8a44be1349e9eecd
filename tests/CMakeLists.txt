add_library(opweave_test_support STATIC ${OPWEAVE_REFERENCE_SOURCES} support/inference_checks.cc support/operator_checks.cc)
target_include_directories(opweave_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(opweave_test_support PUBLIC opweave::core GTest::gmock)

target_compile_options(opweave_test_support PRIVATE -O1)
set_target_properties(opweave_test_support PROPERTIES UNITY_BUILD ON)

# Tests spend their time in the library, so they are built for a short build: unoptimised, and in batches.
function(opweave_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE opweave_test_support GTest::gtest_main ${arg_LIBRARIES})
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

# These link the core alone, which shows that it needs no kernel.
file(GLOB core_tests CONFIGURE_DEPENDS core/*_test.cc)
opweave_add_test(core_test SOURCES ${core_tests} LIBRARIES cpuinfo::cpuinfo hwy::hwy)
file(GLOB concurrency_tests CONFIGURE_DEPENDS concurrency/*_test.cc)
opweave_add_test(concurrency_test SOURCES ${concurrency_tests} LIBRARIES opweave_external)

set_source_files_properties(kernels/onnx_light_test.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
file(GLOB kernel_tests CONFIGURE_DEPENDS kernels/*_test.cc)
if(NOT TARGET opweave_ort)
  list(FILTER kernel_tests EXCLUDE REGEX "/library_test\\.cc$")
endif()
opweave_add_test(kernels_test SOURCES ${kernel_tests} LIBRARIES opweave::kernels)
if(TARGET opweave_ort)
  target_compile_definitions(kernels_test PRIVATE OPWEAVE_ORT_LIBRARY="$<TARGET_FILE:opweave_ort>")
  add_dependencies(kernels_test opweave_ort)
endif()

opweave_add_test(load_test SOURCES load/shared_session_test.cc LIBRARIES opweave::kernels)
opweave_add_test(compatibility_test SOURCES compatibility/header_paths_test.cc compatibility/public_api_test.cc
                 LIBRARIES opweave::kernels)
target_compile_definitions(compatibility_test PRIVATE OPWEAVE_STORED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/compatibility")
opweave_add_test(own_kernels_test SOURCES compatibility/own_kernels_test.cc LIBRARIES opweave::kernels)
add_subdirectory(fuzz)
if(TARGET opweave_provider)
  include(provider/tests.cmake)
endif()

if(NOT OPWEAVE_REGENERATE OR NOT OPWEAVE_GENERATOR)
  message(STATUS "opweave: the generated tests and benchmarks need the generator, and are left out")
  return()
endif()

if(OPWEAVE_TESTED_FAMILIES)
  include(${OPWEAVE_GENERATED}/sources.cmake)
  set(opweave_kernels_SHARDS)
  foreach(family IN LISTS OPWEAVE_TESTED_FAMILIES)
    if(NOT SHARDS_OF_${family})
      message(FATAL_ERROR "OPWEAVE_TESTED_FAMILIES names ${family}, which is no family of this build.")
    endif()
    list(APPEND opweave_kernels_SHARDS ${SHARDS_OF_${family}})
  endforeach()
  list(REMOVE_DUPLICATES opweave_kernels_SHARDS)
endif()
list(TRANSFORM opweave_kernels_SHARDS REPLACE ".+" "${PROJECT_BINARY_DIR}/generated_tests/\\0_test.cc"
     OUTPUT_VARIABLE generated_tests)
opweave_add_test(generated_test SOURCES ${generated_tests} LIBRARIES opweave::kernels)
# Its own sources only list cases for the checks in support/, so instrumenting them would find nothing.
target_compile_options(generated_test PRIVATE -fno-sanitize=all)

# Specs that use the parts of the language that no built-in operator does.
set(probes ${CMAKE_CURRENT_BINARY_DIR}/probes)
opweave_generate(probe SPECS ${CMAKE_CURRENT_SOURCE_DIR}/specs OUTPUT ${probes}/library TESTS ${probes}/tests)
opweave_add_kernels(probe_kernels probe ${probes}/library)
target_sources(probe_kernels PRIVATE contract/operators.cc)
list(TRANSFORM probe_kernels_SHARDS REPLACE ".+" "${probes}/tests/\\0_test.cc" OUTPUT_VARIABLE probe_tests)
opweave_add_test(primitives_test SOURCES ${probe_tests} primitives/accuracy_test.cc contract/contract_test.cc
                 LIBRARIES probe_kernels)

# The gallery's sources are committed, because the GPU checks build without the generator.
set(gallery ${CMAKE_CURRENT_SOURCE_DIR}/generated)
opweave_generate(gallery SPECS ${PROJECT_SOURCE_DIR}/examples/gallery OUTPUT ${gallery}
                 TESTS ${CMAKE_CURRENT_BINARY_DIR}/gallery_tests
                 OPTIONS --type float32 --type bfloat16 --gradient LayerNorm:bfloat16 --gradient RopeOfPairs:float32)
opweave_add_kernels(gallery_kernels gallery ${gallery})
list(TRANSFORM gallery_kernels_SHARDS REPLACE ".+" "${CMAKE_CURRENT_BINARY_DIR}/gallery_tests/\\0_test.cc"
     OUTPUT_VARIABLE gallery_tests)
opweave_add_test(gallery_test SOURCES ${gallery_tests} LIBRARIES gallery_kernels)

include(cuda/tests.cmake)

add_executable(example ${PROJECT_SOURCE_DIR}/examples/cpp/main.cc)
target_link_libraries(example PRIVATE opweave::kernels)
add_test(NAME example COMMAND example)
set_tests_properties(example PROPERTIES PASS_REGULAR_EXPRESSION "^0 0 1 2 ")
