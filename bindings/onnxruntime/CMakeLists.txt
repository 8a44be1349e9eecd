include(${PROJECT_SOURCE_DIR}/cmake/onnxruntime_headers.cmake)

# The adapter joins the prebuilt part of every operator library.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
target_sources(opweave_library PRIVATE ${sources})
target_include_directories(opweave_library PRIVATE ${PROJECT_SOURCE_DIR}/bindings)
target_include_directories(opweave_library SYSTEM PRIVATE ${OPWEAVE_ONNXRUNTIME_INCLUDE_DIR})

# The built-in operators that ONNX does not define, as an operator library.
function(opweave_add_ort_library target)
  add_library(${target} MODULE ${OPWEAVE_GENERATED}/opweave/library.cc)
  target_link_libraries(${target} PRIVATE opweave::library opweave::kernels ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/runtime/opweave/library/exports.map
                      LINKER:--undefined=RegisterCustomOps,--undefined=opweave_operator_library
                      LINKER:--undefined=opweave_operator_library_2
                      LINKER:--gc-sections,--as-needed,-z,nodelete)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD OFF)
  set(OPWEAVE_ORT_LIBRARIES ${OPWEAVE_ORT_LIBRARIES} ${target} PARENT_SCOPE)
endfunction()

opweave_add_ort_library(opweave_ort)
if(TARGET opweave_cuda)
  opweave_add_ort_library(opweave_ort_cuda opweave::cuda)
  target_compile_definitions(opweave_ort_cuda PRIVATE OPWEAVE_LIBRARY_WITH_CUDA)
endif()

file(STRINGS ${OPWEAVE_ONNXRUNTIME_INCLUDE_DIR}/onnxruntime_c_api.h has_plugins REGEX TensorTypeAndShape_HasShape)
if(has_plugins)
  file(GLOB provider_sources CONFIGURE_DEPENDS provider/*.cc)
  add_library(opweave_provider MODULE ${provider_sources})
  target_include_directories(opweave_provider PRIVATE ${PROJECT_SOURCE_DIR}/bindings)
  target_include_directories(opweave_provider SYSTEM PRIVATE ${OPWEAVE_ONNXRUNTIME_INCLUDE_DIR})
  target_compile_definitions(opweave_provider PRIVATE OPWEAVE_VERSION="${PROJECT_VERSION}")
  target_compile_options(opweave_provider PRIVATE $<$<CONFIG:Release>:-Os>)
  target_link_libraries(opweave_provider PRIVATE opweave::kernels)
  target_link_options(opweave_provider PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/provider/exports.map
                      LINKER:--gc-sections,--as-needed,-z,nodelete)
  set_target_properties(opweave_provider PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD ON
                        UNITY_BUILD_BATCH_SIZE 0)
  list(APPEND OPWEAVE_ORT_LIBRARIES opweave_provider)
else()
  message(STATUS "opweave: building without the execution provider, which needs the headers of ONNX Runtime 1.24")
endif()
set(OPWEAVE_ORT_LIBRARIES ${OPWEAVE_ORT_LIBRARIES} PARENT_SCOPE)
