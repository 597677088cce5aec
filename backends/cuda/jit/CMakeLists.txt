matdyno_library(matdyno_cuda_jit FOLDERS . PLUMBING LINK matdyno_gpu_jit)
target_include_directories(matdyno_cuda_jit SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(matdyno_cuda_jit PRIVATE
  MATDYNO_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}"
  MATDYNO_CUDA_PROGRAMS="${CUDAToolkit_BIN_DIR}:${MATDYNO_TOOLS_PREFIX}/bin")
