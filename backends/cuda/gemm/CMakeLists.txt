matdyno_sources(sources . portable ../../gpu/gemm)
add_library(matdyno_cuda_gemm STATIC ${sources})
target_link_libraries(matdyno_cuda_gemm PUBLIC matdyno_core CUDA::cudart_static)
