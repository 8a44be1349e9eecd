include(CMakeFindDependencyMacro)

# The libraries are static, so a program links what they use.
find_dependency(Threads)
find_dependency(hwy CONFIG)
list(PREPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
find_dependency(cpuinfo MODULE)
list(POP_FRONT CMAKE_MODULE_PATH)
find_package(protobuf CONFIG QUIET)
if(NOT TARGET protobuf::libprotobuf-lite)
  find_dependency(Protobuf)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/opweave-targets.cmake)
