# Sets OPWEAVE_ONNXRUNTIME_INCLUDE_DIR. ONNX Runtime's wheels have no headers, so unless they are installed
# they come from conda-forge's package. They are the same for every processor, and nothing is linked.
find_path(OPWEAVE_ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session
          DOC "The folder with onnxruntime_c_api.h, of ONNX Runtime 1.17 or later")
if(OPWEAVE_ONNXRUNTIME_INCLUDE_DIR)
  return()
endif()

set(package onnxruntime-cpp-1.20.1-h641f3bf_0_cpu)
set(package_sha256 7f922be30f5aa09c14ca836f69dc31114d20fbcc44271eb7b4ee4a73c3693541)
set(folder ${PROJECT_BINARY_DIR}/_deps/onnxruntime)
set(url https://conda.anaconda.org/conda-forge/linux-64/${package}.conda)

message(STATUS "opweave: fetching ONNX Runtime's headers")
opweave_download(${url} ${package_sha256} ${folder}/package.zip "Set OPWEAVE_ONNXRUNTIME_INCLUDE_DIR to the folder \
with onnxruntime_c_api.h, or OPWEAVE_ONNXRUNTIME=OFF to build without the adapter.")
file(ARCHIVE_EXTRACT INPUT ${folder}/package.zip DESTINATION ${folder} PATTERNS pkg-*)
file(ARCHIVE_EXTRACT INPUT ${folder}/pkg-${package}.tar.zst DESTINATION ${folder} PATTERNS */onnxruntime_c_api.h)
file(REMOVE ${folder}/package.zip ${folder}/pkg-${package}.tar.zst)
set_property(CACHE OPWEAVE_ONNXRUNTIME_INCLUDE_DIR PROPERTY VALUE ${folder}/include/onnxruntime/core/session)
