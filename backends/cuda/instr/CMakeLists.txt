matdyno_library(matdyno_cuda_instr FOLDERS . PLUMBING LINK matdyno_cuda_jit matdyno_gpu_instr)
matdyno_embed(matdyno_cuda_instr "${PROJECT_SOURCE_DIR}/data/nvidia_instructions.csv")
matdyno_embed(matdyno_cuda_instr probe_prelude.cuh)
