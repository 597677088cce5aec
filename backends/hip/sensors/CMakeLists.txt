if(NOT MATDYNO_HAS_HIP)
  return()
endif()

matdyno_library(matdyno_hip_sensors FOLDERS . PLUMBING
                LINK matdyno_energy matdyno_hip_driver rocm::headers)

# In some releases the header is there, and needs libdrm's, which is not.
include(CheckIncludeFileCXX)
set(CMAKE_REQUIRED_LIBRARIES rocm::headers)
check_include_file_cxx(rocm_smi/rocm_smi.h MATDYNO_HAS_ROCM_SMI)
if(MATDYNO_HAS_ROCM_SMI)
  target_compile_definitions(matdyno_hip_sensors PRIVATE MATDYNO_HAS_ROCM_SMI)
endif()
