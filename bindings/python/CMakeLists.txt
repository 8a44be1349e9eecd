# From Python 3.12 on, nanobind builds for the stable ABI if CMake is new enough to find it.
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.26)
  set(stable_abi Development.SABIModule)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy ${stable_abi})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(_native NOMINSIZE STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
set_source_files_properties(native/limits.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
get_target_property(nanobind_library _native LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX ^nanobind-static)
set_target_properties(_native ${nanobind_library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(${nanobind_library} PRIVATE -w)
target_include_directories(_native PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(_native PRIVATE opweave::kernels hwy::hwy Python::NumPy)
target_compile_definitions(_native PRIVATE OPWEAVE_WITH_CUDA=$<TARGET_EXISTS:opweave_cuda>)
if(TARGET opweave_cuda)
  target_link_libraries(_native PRIVATE opweave::cuda)
endif()
# Only the entry point is exported, so that nothing clashes with another module's copy of a library.
target_link_options(_native PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
target_link_options(_native PRIVATE LINKER:--gc-sections,--as-needed)

# What a wheel holds beside the Python sources.
set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS _native ${OPWEAVE_ORT_LIBRARIES} DESTINATION opweave ${in_wheel})
install(FILES ${OPWEAVE_GENERATED}/ops.pyi DESTINATION opweave ${in_wheel})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/specs DESTINATION opweave_codegen ${in_wheel})
install(TARGETS ${OPWEAVE_KIT_ARCHIVES} DESTINATION opweave_codegen/kit/lib ${in_wheel})
opweave_install_kit(opweave_codegen/kit opweave_codegen/kit/include opweave_codegen/kit/lib ${in_wheel})
add_custom_target(wheel_contents DEPENDS _native ${OPWEAVE_ORT_LIBRARIES} ${OPWEAVE_KIT_ARCHIVES})

# A checkout is installed as an editable package, which finds links to the same files beside its sources.
set(package ${CMAKE_CURRENT_SOURCE_DIR}/opweave)
set(kit ${PROJECT_SOURCE_DIR}/codegen/opweave_codegen/kit)
set(link COMMAND ${CMAKE_COMMAND} -E create_symlink)
# An earlier build with CUDA may have left its library's link.
set(links COMMAND ${CMAKE_COMMAND} -E rm -f ${package}/libopweave_ort_cuda.so
          ${link} ${OPWEAVE_GENERATED}/ops.pyi ${package}/ops.pyi ${link} ${OPWEAVE_KIT} ${kit}/kit.json)
foreach(target _native ${OPWEAVE_ORT_LIBRARIES})
  list(APPEND links ${link} $<TARGET_FILE:${target}> ${package}/$<TARGET_FILE_NAME:${target}>)
endforeach()
add_custom_target(editable ALL COMMAND ${CMAKE_COMMAND} -E make_directory ${kit} ${links} VERBATIM)
add_dependencies(editable wheel_contents)
