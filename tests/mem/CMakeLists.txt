matdyno_test(mem SOURCES checks_test.cpp command_test.cpp sizes_test.cpp LINK matdyno_cpu matdyno_cli)

if(MATDYNO_HAS_CUDA)
  matdyno_test(mem-cuda SOURCES cuda_model_test.cpp LINK matdyno_cuda_mem)
  matdyno_test(mem-cuda-sweep SOURCES cuda_sweep_test.cpp LINK matdyno_cuda_mem LABEL slow)
endif()
