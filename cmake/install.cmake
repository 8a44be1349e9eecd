include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/opweave)
install(TARGETS opweave_core opweave_external opweave_kernels ${OPWEAVE_KIT_ARCHIVES} EXPORT opweave
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${OPWEAVE_GENERATED}/opweave bindings/cpp/opweave DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
        FILES_MATCHING PATTERN "*.h")
install(EXPORT opweave NAMESPACE opweave:: FILE opweave-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(opweave-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/opweave-config.cmake cmake/Findcpuinfo.cmake cmake/opweave_add_operator_library.cmake
        ${PROJECT_BINARY_DIR}/opweave-config-version.cmake DESTINATION ${package_folder})

# What opweave_add_operator_library runs.
opweave_install_kit(${package_folder}/kit ${CMAKE_INSTALL_INCLUDEDIR} ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY codegen/opweave_codegen DESTINATION ${package_folder}
        PATTERN __pycache__ EXCLUDE PATTERN kit EXCLUDE)
install(DIRECTORY specs DESTINATION ${package_folder}/opweave_codegen)

if(OPWEAVE_ORT_LIBRARIES)
  install(TARGETS ${OPWEAVE_ORT_LIBRARIES} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(TARGET opweave_cuda)
  install(TARGETS opweave_cuda EXPORT opweave-cuda INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT opweave-cuda NAMESPACE opweave:: FILE opweave-cuda-targets.cmake DESTINATION ${package_folder})
endif()
