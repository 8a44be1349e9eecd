# opweave_add_operator_library(<name> SPECS <file or folder>... [CUDA] [NO_CHECK] [DEPENDS <file>...])
#
# Does what `opweave build` does: makes lib<name>.so in the current build folder, as the target <name>, and
# sets <name>_FILE to its path. It needs Python with jinja2, jsonschema, ml_dtypes and pyyaml.
function(opweave_add_operator_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "CUDA;NO_CHECK" "" "SPECS;DEPENDS")
  if(NOT arg_SPECS OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Expected opweave_add_operator_library(<name> SPECS <spec>... [CUDA] [NO_CHECK])")
  endif()
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
  get_property(kit GLOBAL PROPERTY OPWEAVE_KIT)
  get_property(codegen GLOBAL PROPERTY OPWEAVE_CODEGEN)

  set(specs)
  foreach(spec IN LISTS arg_SPECS)
    cmake_path(ABSOLUTE_PATH spec NORMALIZE)
    list(APPEND specs ${spec})
    # The headers beside a spec may hold its body.
    if(IS_DIRECTORY ${spec})
      file(GLOB_RECURSE read CONFIGURE_DEPENDS ${spec}/*.yaml ${spec}/*.yml ${spec}/*.h)
    else()
      cmake_path(GET spec PARENT_PATH folder)
      file(GLOB read ${folder}/*.h)
      list(APPEND read ${spec})
    endif()
    list(APPEND arg_DEPENDS ${read})
  endforeach()

  set(file ${CMAKE_CURRENT_BINARY_DIR}/lib${name}.so)
  set(environment PYTHONPATH=${codegen} "CXX='${CMAKE_CXX_COMPILER}'" "CXXFLAGS=${CMAKE_CXX_FLAGS}")
  set(options --kit ${kit} --output ${file})
  if(arg_CUDA)
    list(APPEND options --cuda)
    if(CMAKE_CUDA_COMPILER)
      list(APPEND environment "CUDACXX='${CMAKE_CUDA_COMPILER}'")
    endif()
  endif()
  if(arg_NO_CHECK OR CMAKE_CROSSCOMPILING)
    list(APPEND options --no-check)
  endif()
  add_custom_command(
    OUTPUT ${file}
    COMMAND ${CMAKE_COMMAND} -E env ${environment} ${Python_EXECUTABLE} -m opweave_codegen.builder ${specs} ${options}
    DEPENDS ${arg_DEPENDS} opweave::library opweave::routines opweave::base
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${file})
  set(${name}_FILE ${file} PARENT_SCOPE)
endfunction()
