add_library(opweave_base STATIC ${OPWEAVE_BASE_SOURCES})
target_include_directories(opweave_base PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(opweave_base PUBLIC ${CMAKE_DL_LIBS} Threads::Threads)
# -O3 would add 37 KB to a small selection. Its loops that copy and fill are still to be vectorised.
target_compile_options(opweave_base PRIVATE "$<$<CONFIG:Release>:-O2;-ftree-vectorize>")
target_compile_features(opweave_base PUBLIC cxx_std_20)
set_target_properties(opweave_base PROPERTIES EXPORT_NAME base UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 24)

file(GLOB_RECURSE routine_sources CONFIGURE_DEPENDS opweave/ops/*.cc opweave/routines/*.cc)
file(GLOB microkernel_sources CONFIGURE_DEPENDS opweave/microkernels/*.cc)
set(for_each_target ${microkernel_sources})
list(FILTER for_each_target EXCLUDE REGEX "/(narrow_loops|quantized_products)\\.cc$")
list(REMOVE_ITEM microkernel_sources ${for_each_target})
include(${PROJECT_SOURCE_DIR}/cmake/microkernels.cmake)
opweave_batch_microkernels(batches ${for_each_target})
list(APPEND microkernel_sources ${batches})
add_library(opweave_routines STATIC ${microkernel_sources} ${routine_sources})
target_link_libraries(opweave_routines PUBLIC opweave_base PRIVATE hwy::hwy)
# The microkernels are unrolled by hand.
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
file(GLOB_RECURSE loading_sources CONFIGURE_DEPENDS opweave/dispatch/*.cc opweave/graph/*.cc opweave/model/*.cc
     opweave/onnx/*.cc opweave/passes/*.cc opweave/platform/*.cc opweave/tuning/*.cc)
list(FILTER loading_sources EXCLUDE REGEX "/(available_cpus|control_groups|instruction_set|process_affinity)\\.cc$")
# These run in every call.
set(core_sources ${loading_sources})
list(FILTER core_sources INCLUDE REGEX "/(attention_calls|control_flow|deferred_run|destinations|frame|iteration|\
operator_kernel|plan_cache|profiler|row_plan|scan|session|spec_node|stages|thread_pool|tiled?_[a-z]+|[a-z]+_runner)\\.cc$")
list(REMOVE_ITEM loading_sources ${core_sources})
add_library(opweave_loading OBJECT ${loading_sources})
target_compile_options(opweave_loading PRIVATE $<$<CONFIG:Release>:-Os>)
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
foreach(folders IN ITEMS "dispatch|platform|tuning" "graph|onnx|passes" "model(/[a-z]+)?")
  set(batch ${loading_sources})
  list(FILTER batch INCLUDE REGEX "/opweave/(${folders})/[^/]+$")
  string(REGEX MATCH "[a-z]+" name ${folders})
  set_source_files_properties(${batch} PROPERTIES UNITY_GROUP ${name})
endforeach()
set_source_files_properties(${core_sources} PROPERTIES UNITY_GROUP core)
add_library(opweave::core ALIAS opweave_core)
