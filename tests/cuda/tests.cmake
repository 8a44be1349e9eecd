# The CUDA tests of the main build.
set(check_sources cuda/gpu_check.cc cuda/bandwidth.cc cuda/device_checks.cc cuda/device_runner.cc cuda/gallery.cc)
set_source_files_properties(cuda/gallery.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
opweave_generated_cuda(gallery_cuda gallery ${gallery})
opweave_generated_cuda(probe_cuda probe ${probes}/library)

if(TARGET opweave_cuda)
  # The Python tests read the PTX.
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/ptx)
  target_compile_options(opweave_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--keep;--keep-dir=${PROJECT_BINARY_DIR}/ptx>")

  opweave_add_cuda_library(gpu_accuracy cuda/accuracy.cu ${gallery_cuda})
  target_include_directories(gpu_accuracy PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} PUBLIC ${gallery})
  add_executable(gpu_check ${check_sources})
  target_link_libraries(gpu_check PRIVATE gpu_accuracy opweave_test_support opweave_cuda CUDA::cudart_static)
  target_compile_options(gpu_check PRIVATE -O0)
  add_test(NAME gpu_check COMMAND gpu_check)
  set_tests_properties(gpu_check PROPERTIES SKIP_RETURN_CODE 77)

  # Shows that nvcc takes every primitive.
  opweave_add_cuda_library(probe_cuda ${probe_cuda})
  target_include_directories(probe_cuda PRIVATE ${probes}/library)
endif()

if(OPWEAVE_CUDA_ON_HOST)
  # The very same sources, compiled as C++ against a stand-in for the CUDA runtime.
  opweave_generated_cuda(generated opweave ${OPWEAVE_GENERATED})
  set(sources ${OPWEAVE_CUDA_SOURCES} ${generated} ${probe_cuda} ${gallery_cuda} cuda/accuracy.cu)
  set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  add_library(cuda_on_host STATIC ${sources} cuda/shim/cuda_runtime.cc)
  target_include_directories(cuda_on_host PUBLIC cuda/shim ${PROJECT_SOURCE_DIR}/cuda ${gallery}
                             PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(cuda_on_host PRIVATE -Wno-unknown-pragmas -fno-strict-aliasing)
  set_target_properties(cuda_on_host PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(cuda_on_host PUBLIC opweave::kernels probe_kernels)

  add_executable(gpu_check_on_host ${check_sources})
  target_link_libraries(gpu_check_on_host PRIVATE opweave_test_support cuda_on_host)
  add_test(NAME gpu_check_on_host COMMAND gpu_check_on_host --small)
  opweave_add_test(cuda_on_host_test SOURCES cuda/against_cpu_test.cc cuda/device_runner.cc LIBRARIES cuda_on_host)
endif()
