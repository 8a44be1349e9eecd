cmake_minimum_required(VERSION 3.22)
project(opweave_example LANGUAGES CXX)

find_package(opweave REQUIRED)
add_executable(example main.cc)
target_link_libraries(example PRIVATE opweave::kernels)
