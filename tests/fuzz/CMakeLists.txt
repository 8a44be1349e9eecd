# The mutator writes models, with protobuf's own library.
find_package(Protobuf QUIET)
if(NOT TARGET protobuf::libprotobuf-lite OR NOT TARGET protobuf::protoc)
  if(OPWEAVE_FUZZ)
    message(FATAL_ERROR "opweave: the model fuzzer needs protobuf and protoc")
  endif()
  return()
endif()
add_custom_command(
  OUTPUT wire.pb.cc wire.pb.h
  COMMAND protobuf::protoc --cpp_out=${CMAKE_CURRENT_BINARY_DIR} -I${CMAKE_CURRENT_SOURCE_DIR} wire.proto
  DEPENDS wire.proto
  VERBATIM)
# Through this target the header is made without building the kernels.
add_custom_target(wire_header DEPENDS wire.pb.h)
set_source_files_properties(wire.pb.cc PROPERTIES COMPILE_OPTIONS -w SKIP_UNITY_BUILD_INCLUSION ON)

# Without OPWEAVE_FUZZ these are only there for clang-tidy.
add_library(model_fuzzer_code OBJECT EXCLUDE_FROM_ALL model_fuzzer.cc model_mutator.cc wire.pb.cc)
target_include_directories(model_fuzzer_code SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(model_fuzzer_code PUBLIC protobuf::libprotobuf-lite)
add_dependencies(model_fuzzer_code wire_header)
add_library(cache_fuzzer_code OBJECT EXCLUDE_FROM_ALL cache_fuzzer.cc)
add_library(formula_fuzzer_code OBJECT EXCLUDE_FROM_ALL formula_fuzzer.cc)

if(OPWEAVE_FUZZ)
  # With the sanitizers, Clang takes over a quarter of an hour to optimise one shard.
  target_compile_options(opweave_kernels PRIVATE -O0)
endif()

foreach(fuzzer model_fuzzer cache_fuzzer formula_fuzzer)
  target_link_libraries(${fuzzer}_code PUBLIC opweave::kernels)
  if(OPWEAVE_FUZZ)
    add_executable(${fuzzer})
    target_link_libraries(${fuzzer} PRIVATE ${fuzzer}_code)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
