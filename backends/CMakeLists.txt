matdyno_add_parts(cpu)
message(STATUS "Back end cpu: built")

# The probes that CUDA and HIP share.
matdyno_add_parts(gpu/*)

if(MATDYNO_HAS_CUDA)
  matdyno_add_parts(cuda)
  message(STATUS "Back end cuda: built with CUDA ${CUDAToolkit_VERSION} for "
                 "${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "Back end cuda: not built, because ${MATDYNO_NO_CUDA_REASON}")
endif()

# Its parts that need no ROCm are always built, for their tests.
matdyno_add_parts(hip)
if(MATDYNO_HAS_HIP)
  message(STATUS "Back end hip: built with ${MATDYNO_ROCM_ROOT} for ${MATDYNO_HIP_ARCHITECTURES}")
else()
  message(STATUS "Back end hip: not built, because ${MATDYNO_NO_HIP_REASON}")
endif()

if(MATDYNO_HAS_SYCL)
  matdyno_add_parts(sycl)
  message(STATUS "Back end sycl: built with ${MATDYNO_ICPX} ${MATDYNO_ICPX_VERSION}")
else()
  message(STATUS "Back end sycl: not built, because ${MATDYNO_NO_SYCL_REASON}")
endif()
