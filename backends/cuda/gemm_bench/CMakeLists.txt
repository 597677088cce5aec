matdyno_library(matdyno_cuda_gemm_bench FOLDERS . PLUMBING
                LINK matdyno_cuda_device matdyno_cuda_gemm)
