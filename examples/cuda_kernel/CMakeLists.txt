if(NOT MATDYNO_HAS_CUDA)
  return()
endif()
add_library(example_cuda_kernel MODULE cuda_kernel.cu)
target_include_directories(example_cuda_kernel PRIVATE "${PROJECT_SOURCE_DIR}/include")
set_target_properties(example_cuda_kernel PROPERTIES PREFIX "" OUTPUT_NAME cuda_kernel
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
