cmake_minimum_required(VERSION 3.22)
project(example LANGUAGES CXX)

# Or add_subdirectory, or FetchContent_MakeAvailable.
find_package(opweave REQUIRED)
add_executable(example main.cc)
target_link_libraries(example PRIVATE opweave::kernels)

# libsoft_cap.so, for ONNX Runtime and for LoadOperatorLibrary.
opweave_add_operator_library(soft_cap SPECS ../soft_cap.yaml)
