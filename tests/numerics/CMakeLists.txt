find_package(hwy REQUIRED)

matdyno_test(numerics LINK matdyno_numerics_lab hwy::hwy)
if(MATDYNO_HAS_CUDA)
  matdyno_test(dot-kernels SOURCES cuda/dot_kernel_test.cpp LINK matdyno_cuda_numerics LABEL slow)
endif()
