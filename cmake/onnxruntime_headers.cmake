# Sets OPWEAVE_ONNXRUNTIME_INCLUDE_DIR. ONNX Runtime's wheels have no headers, so unless they are installed
# they come from conda-forge's package. They are the same for every processor, and nothing is linked.
set(package onnxruntime-cpp-1.24.2-hc421db2_0_cpu)
set(package_sha256 b7bfb985994f2fd5efec3e513e07f4ee54b5b452db93f9e3c377fbffc4a1561c)
set(folder ${PROJECT_BINARY_DIR}/_deps/${package})
set(url https://conda.anaconda.org/conda-forge/linux-64/${package}.conda)

# An earlier run may have fetched another release.
string(FIND "${OPWEAVE_ONNXRUNTIME_INCLUDE_DIR}" ${PROJECT_BINARY_DIR}/_deps/ place)
if(place EQUAL 0 AND NOT EXISTS ${folder}/include)
  unset(OPWEAVE_ONNXRUNTIME_INCLUDE_DIR CACHE)
endif()
find_path(OPWEAVE_ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session
          DOC "The folder with onnxruntime_c_api.h, of ONNX Runtime 1.17 or later; 1.24 for the execution provider")
if(OPWEAVE_ONNXRUNTIME_INCLUDE_DIR)
  return()
endif()

message(STATUS "opweave: fetching ONNX Runtime's headers")
opweave_download(${url} ${package_sha256} ${folder}/package.zip "Set OPWEAVE_ONNXRUNTIME_INCLUDE_DIR to the folder \
with onnxruntime_c_api.h, or OPWEAVE_ONNXRUNTIME=OFF to build without the adapter.")
file(ARCHIVE_EXTRACT INPUT ${folder}/package.zip DESTINATION ${folder} PATTERNS pkg-*)
file(ARCHIVE_EXTRACT INPUT ${folder}/pkg-${package}.tar.zst DESTINATION ${folder} PATTERNS */onnxruntime*_c_api.h)
file(REMOVE ${folder}/package.zip ${folder}/pkg-${package}.tar.zst)
set_property(CACHE OPWEAVE_ONNXRUNTIME_INCLUDE_DIR PROPERTY VALUE ${folder}/include/onnxruntime/core/session)
