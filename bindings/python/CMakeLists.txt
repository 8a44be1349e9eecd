find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
set_source_files_properties(native/limits.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(_native PROPERTIES UNITY_BUILD ON)
target_compile_options(nanobind-static PRIVATE -w)
target_include_directories(_native PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(_native PRIVATE opweave::kernels hwy::hwy Python::NumPy)
target_compile_definitions(_native PRIVATE OPWEAVE_WITH_CUDA=$<TARGET_EXISTS:opweave_cuda>)
if(TARGET opweave_cuda)
  target_link_libraries(_native PRIVATE opweave::cuda)
endif()
# Only the entry point is exported, so that nothing clashes with another module's copy of a library.
target_link_options(_native PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

if(SKBUILD)
  install(TARGETS _native DESTINATION opweave)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/specs DESTINATION opweave_codegen)
else()
  # A checkout is installed as an editable package, which finds the module beside its sources.
  set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/opweave)
endif()
