add_library(example_cpu_kernel MODULE cpu_kernel.cpp)
target_include_directories(example_cpu_kernel PRIVATE "${PROJECT_SOURCE_DIR}/include")
set_target_properties(example_cpu_kernel PROPERTIES PREFIX "" OUTPUT_NAME cpu_kernel
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
