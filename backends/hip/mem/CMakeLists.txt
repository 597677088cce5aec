matdyno_library(matdyno_hip_mem FOLDERS . PLUMBING LINK matdyno_hip_instr matdyno_gpu_mem)
matdyno_embed(matdyno_hip_mem amd_mem_primitives.cuh)
