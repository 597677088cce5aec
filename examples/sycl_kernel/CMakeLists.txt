if(NOT MATDYNO_HAS_SYCL)
  return()
endif()
add_library(example_sycl_kernel MODULE sycl_kernel.cpp)
matdyno_compile_as_sycl(example_sycl_kernel)
target_include_directories(example_sycl_kernel PRIVATE "${PROJECT_SOURCE_DIR}/include")
set_target_properties(example_sycl_kernel PROPERTIES PREFIX "" OUTPUT_NAME sycl_kernel
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
