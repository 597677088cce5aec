matdyno_library(matdyno_cuda_pool_bench FOLDERS . PLUMBING
                LINK matdyno_suites matdyno_cuda_device matdyno_cuda_pool)

# Only the headers: the library is loaded at run time.
find_path(MATDYNO_CUDNN_INCLUDE_DIR cudnn_graph.h
          HINTS ${CUDAToolkit_INCLUDE_DIRS} "${MATDYNO_TOOLS_PREFIX}/include")
if(MATDYNO_CUDNN_INCLUDE_DIR)
  matdyno_sources(sources cudnn)
  target_sources(matdyno_cuda_pool_bench PRIVATE ${sources})
  target_compile_definitions(matdyno_cuda_pool_bench PRIVATE MATDYNO_HAS_CUDNN)
  target_compile_options(matdyno_cuda_pool_bench PRIVATE "-idirafter${MATDYNO_CUDNN_INCLUDE_DIR}")
else()
  message(STATUS "Pooling has no cuDNN rival: the headers of cuDNN 9 were not found")
endif()
