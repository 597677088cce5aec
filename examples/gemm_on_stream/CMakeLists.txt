if(TARGET matdyno_cuda_gemm)
  add_executable(example-gemm-on-stream gemm_on_stream.cpp)
  target_link_libraries(example-gemm-on-stream PRIVATE matdyno_cuda_gemm)
endif()
