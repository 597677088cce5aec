function(matdyno_pool_example name library)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE ${library})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
endfunction()

matdyno_pool_example(cpu_pool matdyno_cpu)
if(MATDYNO_HAS_CUDA)
  matdyno_pool_example(cuda_pool matdyno_cuda_pool)
endif()
