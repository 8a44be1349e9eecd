include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/opweave)
install(TARGETS opweave_base opweave_routines opweave_core opweave_kernels EXPORT opweave INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY runtime/opweave generated/opweave bindings/cpp/opweave DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
        FILES_MATCHING PATTERN "*.h" PATTERN tensor_decoder.h EXCLUDE)
install(EXPORT opweave NAMESPACE opweave:: FILE opweave-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(opweave-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/opweave-config.cmake cmake/Findcpuinfo.cmake ${PROJECT_BINARY_DIR}/opweave-config-version.cmake
        DESTINATION ${package_folder})

if(TARGET opweave_cuda)
  install(TARGETS opweave_cuda EXPORT opweave-cuda INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY cuda/opweave DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} FILES_MATCHING PATTERN "*.h")
  install(EXPORT opweave-cuda NAMESPACE opweave:: FILE opweave-cuda-targets.cmake DESTINATION ${package_folder})
endif()
