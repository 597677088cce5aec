matdyno_library(matdyno_cuda_pool FOLDERS . ../../gpu/pool LINK matdyno_core CUDA::cudart_static)
