# Sets MATDYNO_HAS_SYCL, or MATDYNO_NO_SYCL_REASON.
set(MATDYNO_HAS_SYCL OFF)

macro(matdyno_without_sycl reason)
  if(MATDYNO_SYCL STREQUAL "ON")
    message(FATAL_ERROR "MATDYNO_SYCL is ON, but ${reason}")
  endif()
  set(MATDYNO_NO_SYCL_REASON "${reason}")
  return()
endmacro()

if(MATDYNO_SYCL STREQUAL "OFF")
  matdyno_without_sycl("MATDYNO_SYCL is OFF")
endif()

find_program(MATDYNO_ICPX icpx HINTS ENV CMPLR_ROOT PATH_SUFFIXES bin
             PATHS /opt/intel/oneapi/compiler/latest "${PROJECT_SOURCE_DIR}/.toolchains/sycl")
if(NOT MATDYNO_ICPX)
  matdyno_without_sycl("icpx was not found on the PATH, under CMPLR_ROOT or in /opt/intel/oneapi")
endif()

execute_process(COMMAND "${MATDYNO_ICPX}" --version OUTPUT_VARIABLE icpx_banner)
string(REGEX MATCH "Compiler ([0-9]+\\.[0-9]+)" _ "${icpx_banner}")
set(MATDYNO_ICPX_VERSION "${CMAKE_MATCH_1}")
if(MATDYNO_ICPX_VERSION VERSION_LESS 2025.1)
  matdyno_without_sycl("${MATDYNO_ICPX} is version ${MATDYNO_ICPX_VERSION}, and 2025.1 is needed")
endif()

file(REAL_PATH "${MATDYNO_ICPX}" icpx)
cmake_path(SET MATDYNO_SYCL_ROOT NORMALIZE "${icpx}/../..")
find_library(MATDYNO_SYCL_LIBRARY sycl HINTS "${MATDYNO_SYCL_ROOT}/lib")
if(NOT MATDYNO_SYCL_LIBRARY)
  matdyno_without_sycl("there is no libsycl.so beside ${MATDYNO_ICPX}")
endif()

# The runtime's adapters need UMF, which oneAPI keeps where only setvars.sh would find it.
find_library(MATDYNO_UMF_LIBRARY umf HINTS "${MATDYNO_SYCL_ROOT}/../../umf/latest/lib"
             "${MATDYNO_SYCL_ROOT}/lib")
add_library(sycl::runtime INTERFACE IMPORTED)
foreach(library IN ITEMS "${MATDYNO_SYCL_LIBRARY}" "${MATDYNO_UMF_LIBRARY}")
  if(library)
    # As a flag, or CMake would warn that the folder also has an hwloc.
    cmake_path(GET library PARENT_PATH folder)
    target_link_options(sycl::runtime INTERFACE
                        "-Wl,-rpath,${folder},--push-state,--no-as-needed,${library},--pop-state")
  endif()
endforeach()

# Has icpx compile all the sources of `target`.
function(matdyno_compile_as_sycl target)
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER
                        "${PROJECT_SOURCE_DIR}/cmake/sycl-compile;${MATDYNO_ICPX}")
  target_include_directories(${target} SYSTEM PRIVATE "${MATDYNO_SYCL_ROOT}/include")
  # With conda's newer GCC as the main compiler, some of its warning flags are unknown to icpx.
  target_compile_options(${target} PRIVATE -O2 -Wno-unknown-warning-option)
  target_link_libraries(${target} PRIVATE sycl::runtime)
endfunction()

set(MATDYNO_HAS_SYCL ON)
