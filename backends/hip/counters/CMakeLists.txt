if(MATDYNO_HAS_HIP)
  matdyno_library(matdyno_hip_counters FOLDERS . PLUMBING LINK matdyno_measure rocm::headers)
  target_compile_options(matdyno_hip_counters PRIVATE -Wno-deprecated-declarations)
endif()
