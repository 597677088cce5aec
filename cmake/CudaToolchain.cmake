# Sets MATDYNO_HAS_CUDA, or MATDYNO_NO_CUDA_REASON.
set(MATDYNO_HAS_CUDA OFF)

macro(matdyno_without_cuda reason)
  if(MATDYNO_CUDA STREQUAL "ON")
    message(FATAL_ERROR "MATDYNO_CUDA is ON, but ${reason}")
  endif()
  set(MATDYNO_NO_CUDA_REASON "${reason}")
  return()
endmacro()

if(MATDYNO_CUDA STREQUAL "OFF")
  matdyno_without_cuda("MATDYNO_CUDA is OFF")
endif()

find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH
             PATHS /usr/local/cuda "${MATDYNO_TOOLS_PREFIX}" PATH_SUFFIXES bin)
if(NOT CMAKE_CUDA_COMPILER)
  matdyno_without_cuda("nvcc was not found on the PATH, under CUDA_HOME or in /usr/local/cuda")
endif()

execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --version OUTPUT_VARIABLE nvcc_banner)
string(REGEX MATCH "release ([0-9]+\\.[0-9]+)" _ "${nvcc_banner}")
set(nvcc_version "${CMAKE_MATCH_1}")
if(nvcc_version VERSION_LESS 12.4)
  matdyno_without_cuda("${CMAKE_CUDA_COMPILER} is version ${nvcc_version}, and 12.4 is needed")
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # Code for sm_80 also runs on sm_86 and sm_87. The PTX serves chips newer than these.
  set(architectures 75-real 80-real 89-real 90a-real 89-virtual)
  if(nvcc_version VERSION_LESS 13.0)
    list(PREPEND architectures 70-real)
  endif()
  if(nvcc_version VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "GPUs to compile kernels for")
endif()

set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
# Debian 12's CMake does not know nvcc's flag for C++20.
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets>")

file(GLOB tool_headers "${MATDYNO_TOOLS_PREFIX}/targets/*/include")
find_path(MATDYNO_NVML_INCLUDE_DIR nvml.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${tool_headers})
if(NOT MATDYNO_NVML_INCLUDE_DIR)
  matdyno_without_cuda("the toolkit lacks nvml.h; scripts/setup installs it")
endif()

set(MATDYNO_HAS_CUDA ON)
