# The kit is what `opweave build` needs besides a compiler: headers, the CUDA sources and the prebuilt archives.
# A file lists them, with paths that are absolute or relative to it.
set(OPWEAVE_KIT_ARCHIVES opweave_library opweave_routines opweave_base)

get_target_property(highway_folders hwy::hwy INTERFACE_INCLUDE_DIRECTORIES)
string(REGEX REPLACE "\\$<BUILD_INTERFACE:([^>]*)>" "\\1" highway_folders "${highway_folders}")
find_path(OPWEAVE_HIGHWAY_HEADERS hwy/highway.h HINTS ${highway_folders} REQUIRED)
mark_as_advanced(OPWEAVE_HIGHWAY_HEADERS)

function(opweave_write_kit file include highway archives)
  foreach(list include highway archives)
    list(JOIN ${list} "\", \"" ${list})
  endforeach()
  file(GENERATE OUTPUT ${file} CONTENT "{\"include\": [\"${include}\"], \"highway\": [\"${highway}\"], \
\"archives\": [\"${archives}\"], \"gencode\": \"${OPWEAVE_DEFAULT_GENCODE}\"}\n")
endfunction()

# The arguments are relative to the installation's prefix. Highway gets a folder of its own, where it hides no
# other copy.
function(opweave_install_kit folder include_folder library_folder)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/runtime/opweave ${PROJECT_SOURCE_DIR}/cuda/opweave
          DESTINATION ${include_folder} ${ARGN}
          FILES_MATCHING REGEX "\\.(h|cuh|cu|map)$|/(regions|row_launches)\\.cc$"
          REGEX "/onnx/(model_reader|tensor_decoder|wire_.*)\\.h$" EXCLUDE)
  install(DIRECTORY ${OPWEAVE_HIGHWAY_HEADERS}/hwy DESTINATION ${folder}/highway ${ARGN}
          FILES_MATCHING PATTERN "*.h" PATTERN tests EXCLUDE REGEX "/contrib/(algo|dot|image|sort)$" EXCLUDE)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${folder}/highway ${ARGN})
  foreach(path include_folder library_folder)
    set(base ${folder})
    cmake_path(ABSOLUTE_PATH base BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
    cmake_path(ABSOLUTE_PATH ${path} BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
    cmake_path(RELATIVE_PATH ${path} BASE_DIRECTORY ${base})
  endforeach()
  list(TRANSFORM OPWEAVE_KIT_ARCHIVES REPLACE ".+" "${library_folder}/lib\\0.a" OUTPUT_VARIABLE archives)
  string(MAKE_C_IDENTIFIER ${folder} name)
  opweave_write_kit(${PROJECT_BINARY_DIR}/kits/${name}.json ${include_folder} highway "${archives}")
  install(FILES ${PROJECT_BINARY_DIR}/kits/${name}.json DESTINATION ${folder} RENAME kit.json ${ARGN})
endfunction()

# The kit of the build tree.
set(OPWEAVE_KIT ${PROJECT_BINARY_DIR}/kits/$<CONFIG>/kit.json)
list(TRANSFORM OPWEAVE_KIT_ARCHIVES REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
opweave_write_kit(${OPWEAVE_KIT} "${PROJECT_SOURCE_DIR}/runtime;${PROJECT_SOURCE_DIR}/cuda" ${OPWEAVE_HIGHWAY_HEADERS}
                  "${archives}")
set_property(GLOBAL PROPERTY OPWEAVE_KIT ${OPWEAVE_KIT})
set_property(GLOBAL PROPERTY OPWEAVE_CODEGEN ${PROJECT_SOURCE_DIR}/codegen)
include(${CMAKE_CURRENT_LIST_DIR}/opweave_add_operator_library.cmake)
