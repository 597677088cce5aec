if(MATDYNO_HAS_HIP)
  matdyno_hip_library(matdyno_hip_device FOLDERS . ../../gpu/device PLUMBING
                      LINK matdyno_measure matdyno_hip_isa matdyno_hip_sensors)
  list(JOIN MATDYNO_HIP_ARCHITECTURES "," architectures)
  set_source_files_properties(architectures.cpp PROPERTIES
                              COMPILE_DEFINITIONS MATDYNO_HIP_ARCHITECTURES="${architectures}")
endif()
