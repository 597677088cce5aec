if(MATDYNO_HAS_HIP)
  matdyno_hip_library(matdyno_hip_device FOLDERS . ../../gpu/device PLUMBING LINK matdyno_measure)
  list(JOIN MATDYNO_HIP_ARCHITECTURES "," architectures)
  set_source_files_properties(describe.cpp PROPERTIES
                              COMPILE_DEFINITIONS MATDYNO_HIP_ARCHITECTURES="${architectures}")
endif()
