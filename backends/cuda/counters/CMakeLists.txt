# conda-forge and NVIDIA's installers keep these headers in different places.
find_path(MATDYNO_CUPTI_INCLUDE_DIR cupti_range_profiler.h
          HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include")
if(MATDYNO_CUPTI_INCLUDE_DIR)
  matdyno_library(matdyno_cuda_counters FOLDERS . PLUMBING LINK matdyno_cuda_device)
  target_include_directories(matdyno_cuda_counters SYSTEM PUBLIC "${MATDYNO_CUPTI_INCLUDE_DIR}")
else()
  message(STATUS "No CUPTI 12.6 or newer (package cuda-cupti-dev): 'matdyno count' will not work")
  matdyno_library(matdyno_cuda_counters FOLDERS absent PLUMBING LINK matdyno_cuda_device)
endif()
