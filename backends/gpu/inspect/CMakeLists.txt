matdyno_library(matdyno_gpu_inspect FOLDERS . PLUMBING LINK matdyno_gpu_mem)
