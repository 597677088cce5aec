if(NOT MATDYNO_HAS_HIP)
  return()
endif()

matdyno_library(matdyno_hip_jit FOLDERS . PLUMBING LINK matdyno_hip_isa rocm::runtime)
