if(NOT MATDYNO_HAS_HIP)
  return()
endif()
matdyno_hip_object(object hip_kernel.hip)
add_library(example_hip_kernel MODULE "${object}")
target_link_libraries(example_hip_kernel PRIVATE rocm::runtime)
set_target_properties(example_hip_kernel PROPERTIES PREFIX "" OUTPUT_NAME hip_kernel LINKER_LANGUAGE CXX
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
