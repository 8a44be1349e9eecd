# The provider's tests. Its host is the library in the Python package of ONNX Runtime.
set(provider_model ${CMAKE_CURRENT_BINARY_DIR}/provider.onnx)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS provider/write_model.py)
execute_process(COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_LIST_DIR}/write_model.py ${provider_model}
                OUTPUT_VARIABLE host OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed ERROR_QUIET)
if(failed)
  message(STATUS "opweave: the provider's tests need the Python packages onnx and onnxruntime, and are left out")
  return()
endif()

opweave_add_test(provider_test SOURCES provider/hosted_test.cc provider/partition_test.cc
                 ${PROJECT_SOURCE_DIR}/bindings/onnxruntime/provider/partition.cc)
target_include_directories(provider_test PRIVATE ${PROJECT_SOURCE_DIR}/bindings)
target_include_directories(provider_test SYSTEM PRIVATE ${OPWEAVE_ONNXRUNTIME_INCLUDE_DIR})
target_compile_definitions(provider_test PRIVATE OPWEAVE_ONNXRUNTIME_LIBRARY="${host}"
                           OPWEAVE_PROVIDER_LIBRARY="$<TARGET_FILE:opweave_provider>"
                           OPWEAVE_PROVIDER_MODEL="${provider_model}")
add_dependencies(provider_test opweave_provider)
