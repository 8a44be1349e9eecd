# Runs the generator while CMake configures, because a spec can add or remove source files.

if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.10 COMPONENTS Interpreter QUIET)
if(Python_FOUND)
  set(python ${CMAKE_COMMAND} -E chdir ${PROJECT_SOURCE_DIR}/codegen ${Python_EXECUTABLE})
  execute_process(COMMAND ${python} -c "import jinja2, jsonschema, ml_dtypes, yaml"
                  RESULT_VARIABLE missing OUTPUT_QUIET ERROR_QUIET)
  if(NOT missing)
    set(OPWEAVE_GENERATOR ${python} -m opweave_codegen)
  endif()
endif()

# Generates a library's sources, and has the build do so again whenever a spec or the generator changes.
function(opweave_generate library)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SPECS;OUTPUT;TESTS" "OPTIONS")
  set(codegen ${PROJECT_SOURCE_DIR}/codegen)
  file(GLOB_RECURSE watched CONFIGURE_DEPENDS ${arg_SPECS}/*.yaml ${arg_SPECS}/*.yml
       ${codegen}/*.py ${codegen}/*.j2 ${codegen}/*.schema.json ${codegen}/*.yaml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${watched})
  execute_process(
    COMMAND ${OPWEAVE_GENERATOR} --library ${library} --specs ${arg_SPECS} --output ${arg_OUTPUT} --tests ${arg_TESTS}
            ${arg_OPTIONS}
    OUTPUT_VARIABLE summary OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "Generating from ${arg_SPECS} failed with the errors above.")
  endif()
  message(STATUS "${library}: ${summary}")
endfunction()

# Compiles a library's generated sources, and sets <target>_SHARDS.
function(opweave_add_kernels target library folder)
  include(${folder}/sources.cmake)
  list(TRANSFORM KERNEL_SHARDS REPLACE ".+" "${folder}/${library}/kernels/\\0.cc" OUTPUT_VARIABLE sources)
  add_library(${target} STATIC ${folder}/${library}/kernels.cc ${sources})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${folder}>)
  target_link_libraries(${target} PUBLIC opweave::core opweave_routines PRIVATE hwy::hwy)
  # A program then holds only the parts of the core that it calls.
  target_link_options(${target} INTERFACE LINKER:--gc-sections)
  # The loops are vectorised and unrolled by hand; -O3 only adds build time.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
  # Parsing the headers that every shard includes would otherwise take half of the time.
  if(target STREQUAL "opweave_kernels")
    target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h)
  else()
    target_precompile_headers(${target} REUSE_FROM opweave_kernels)
  endif()
  # GCC forgets the pragmas of a precompiled header, with which Highway silences these about the intrinsics.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
  # An edited spec then rebuilds its own shard alone.
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  set(${target}_SHARDS ${KERNEL_SHARDS} PARENT_SCOPE)
endfunction()
