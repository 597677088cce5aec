if(MATDYNO_HAS_CUDA)
  matdyno_test(layer-gemm LINK matdyno_cuda_gemm_bench)
endif()
