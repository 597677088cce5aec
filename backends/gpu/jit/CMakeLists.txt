matdyno_library(matdyno_gpu_jit FOLDERS . PLUMBING LINK matdyno_suites)
