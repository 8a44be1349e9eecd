add_executable(tuning_benchmark tuning_benchmark.cc)
target_link_libraries(tuning_benchmark PRIVATE opweave::kernels)

if(OPWEAVE_REGENERATE AND OPWEAVE_GENERATOR)
  list(TRANSFORM opweave_kernels_SHARDS REPLACE ".+" "${PROJECT_BINARY_DIR}/generated_tests/\\0_benchmark.cc"
       OUTPUT_VARIABLE generated)
  add_executable(operator_benchmark operator_benchmark.cc ${generated})
  target_include_directories(operator_benchmark PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(operator_benchmark PRIVATE opweave::kernels benchmark::benchmark_main)
  set_source_files_properties(operator_benchmark.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O2)
  target_compile_options(operator_benchmark PRIVATE -O0)
  set_target_properties(operator_benchmark PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  # Shows only that the generated benchmarks run; it judges no time.
  add_test(NAME operator_benchmark_runs COMMAND operator_benchmark --benchmark_filter=/64/ --benchmark_min_time=0.0001)
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_library(without_avx512 MODULE EXCLUDE_FROM_ALL without_avx512.cc)
endif()
