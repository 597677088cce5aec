matdyno_library(matdyno_hip_isa FOLDERS . PLUMBING LINK matdyno_gpu_jit)
