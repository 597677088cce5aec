cmake_minimum_required(VERSION 3.22)
project(matdyno VERSION 0.1.0 DESCRIPTION "A dynamometer for matrix hardware" LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(MATDYNO_TESTS "Build the tests" ON)
option(MATDYNO_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(MATDYNO_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set(MATDYNO_HIP AUTO CACHE STRING "Build the HIP back end: AUTO, ON or OFF")
set(MATDYNO_TOOLS_PREFIX "${PROJECT_SOURCE_DIR}/.tools" CACHE PATH
    "Where set-up puts the CUDA pieces that a toolkit lacks")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Compiler)
include(Targets)
include(Embed)
include(CudaToolchain)
include(HipToolchain)

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(src)
add_subdirectory(backends)
matdyno_add_parts(examples/*)

# All but the tests, which take as long again to build.
matdyno_targets_under(product_targets "${PROJECT_SOURCE_DIR}")
add_custom_target(product)
add_dependencies(product ${product_targets})
if(NOT MATDYNO_SANITIZE)
  include(Install)
endif()
if(MATDYNO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(Precompile)
