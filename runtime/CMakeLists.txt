add_library(opweave_base STATIC ${OPWEAVE_BASE_SOURCES})
target_include_directories(opweave_base PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(opweave_base PUBLIC ${CMAKE_DL_LIBS} Threads::Threads)
target_compile_features(opweave_base PUBLIC cxx_std_20)
set_target_properties(opweave_base PROPERTIES EXPORT_NAME base UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 24)

file(GLOB_RECURSE routine_sources CONFIGURE_DEPENDS opweave/ops/*.cc opweave/routines/*.cc)
file(GLOB microkernel_sources CONFIGURE_DEPENDS opweave/microkernels/*.cc)
add_library(opweave_routines STATIC ${microkernel_sources} ${routine_sources})
target_link_libraries(opweave_routines PUBLIC opweave_base PRIVATE hwy::hwy)
# Highway includes each source once per instruction set, so they cannot be batched. They are unrolled by hand.
set_source_files_properties(${microkernel_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
set_target_properties(opweave_routines PROPERTIES EXPORT_NAME routines UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 40)

add_library(opweave::base ALIAS opweave_base)
add_library(opweave::routines ALIAS opweave_routines)

# The prebuilt part of every operator library.
file(GLOB library_sources CONFIGURE_DEPENDS opweave/library/*.cc)
add_library(opweave_library STATIC ${library_sources})
target_link_libraries(opweave_library PUBLIC opweave_base)
set_target_properties(opweave_library PROPERTIES EXPORT_NAME library UNITY_BUILD ON)
add_library(opweave::library ALIAS opweave_library)

# What runs once for each model is optimised for size, which keeps a small selection small and halves its build time.
file(GLOB_RECURSE loading_sources CONFIGURE_DEPENDS opweave/onnx/*.cc opweave/graph/*.cc opweave/passes/*.cc
     opweave/tuning/*.cc opweave/platform/*.cc)
list(FILTER loading_sources EXCLUDE REGEX "/(available_cpus|control_groups|instruction_set|process_affinity|thread_pool)\\.cc$")
file(GLOB registration_sources CONFIGURE_DEPENDS opweave/dispatch/library_loader.cc opweave/dispatch/registration.cc
     opweave/dispatch/operator_calibration.cc)
file(GLOB_RECURSE planning_sources CONFIGURE_DEPENDS opweave/model/*.cc)
list(FILTER planning_sources INCLUDE REGEX "/(explain|formula_[a-z]+|[a-z_]*grouping|graph_modifier|loading|lowering|passes|program|views)\\.cc$")
list(APPEND loading_sources ${planning_sources})
add_library(opweave_loading OBJECT ${loading_sources} ${registration_sources})
target_compile_options(opweave_loading PRIVATE $<$<CONFIG:Release>:-Os>)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS opweave/dispatch/*.cc opweave/model/*.cc opweave/platform/thread_pool.cc)
list(REMOVE_ITEM core_sources ${registration_sources} ${planning_sources})
add_library(opweave_core STATIC ${core_sources} $<TARGET_OBJECTS:opweave_loading>)
target_compile_options(opweave_core PRIVATE $<$<CONFIG:Release>:-O2>)
foreach(target IN ITEMS opweave_loading opweave_core)
  target_include_directories(${target} SYSTEM PRIVATE ${OPWEAVE_PROTOZERO_INCLUDE_DIR})
  target_link_libraries(${target}
    PUBLIC opweave_base Threads::Threads
    PRIVATE cpuinfo::cpuinfo $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endforeach()
set_target_properties(opweave_core PROPERTIES EXPORT_NAME core)
# Most of the build time here goes to headers, so there are few batches.
foreach(folders IN ITEMS "platform|tuning" "graph|onnx|passes" "dispatch" "model(/[a-z]+)?")
  set(batch ${loading_sources} ${core_sources})
  list(FILTER batch INCLUDE REGEX "/opweave/(${folders})/[^/]+$")
  string(REGEX MATCH "[a-z]+" name ${folders})
  set_source_files_properties(${batch} PROPERTIES UNITY_GROUP ${name})
endforeach()
set_source_files_properties(${registration_sources} PROPERTIES UNITY_GROUP platform)
set_source_files_properties(opweave/platform/thread_pool.cc PROPERTIES UNITY_GROUP dispatch)
add_library(opweave::core ALIAS opweave_core)
