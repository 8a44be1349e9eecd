include(CMakeFindDependencyMacro)

# The libraries are static, so a program links what they use.
find_dependency(Threads)
find_dependency(hwy CONFIG)
list(PREPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
find_dependency(cpuinfo MODULE)
list(POP_FRONT CMAKE_MODULE_PATH)

include(${CMAKE_CURRENT_LIST_DIR}/opweave-targets.cmake)
set_property(GLOBAL PROPERTY OPWEAVE_KIT ${CMAKE_CURRENT_LIST_DIR}/kit/kit.json)
set_property(GLOBAL PROPERTY OPWEAVE_CODEGEN ${CMAKE_CURRENT_LIST_DIR})
include(${CMAKE_CURRENT_LIST_DIR}/opweave_add_operator_library.cmake)
set(opweave_core_FOUND TRUE)
set(opweave_kernels_FOUND TRUE)

# The optional component is there if it was built and the toolkit is at hand.
if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/opweave-cuda-targets.cmake)
  find_package(CUDAToolkit 12 QUIET)
  if(CUDAToolkit_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/opweave-cuda-targets.cmake)
    set(opweave_cuda_FOUND TRUE)
  endif()
endif()

foreach(component IN LISTS opweave_FIND_COMPONENTS)
  if(opweave_FIND_REQUIRED_${component} AND NOT opweave_${component}_FOUND)
    set(opweave_FOUND FALSE)
    set(opweave_NOT_FOUND_MESSAGE "the component '${component}' was not built, or its toolkit is missing")
  endif()
endforeach()
