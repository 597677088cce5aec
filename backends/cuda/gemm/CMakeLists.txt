matdyno_sources(sources . deep hopper hopper/layer portable small split split/fp32
                split/fp64 streaming vectors ../../gpu/gemm)
file(GLOB hopper_kernels CONFIGURE_DEPENDS hopper/*.cu hopper/*/*.cu split/*/*.cu)
list(REMOVE_ITEM sources ${hopper_kernels})

matdyno_serves_hopper(serves_hopper)
if(serves_hopper)
  # wgmma exists on sm_90a alone, so these kernels are built for it whatever the other targets are.
  # Their PTX would serve no other chip.
  add_library(matdyno_hopper_kernels OBJECT ${hopper_kernels})
  set_target_properties(matdyno_hopper_kernels PROPERTIES CUDA_ARCHITECTURES 90a-real)
  target_link_libraries(matdyno_hopper_kernels PRIVATE matdyno_base)
  list(APPEND sources $<TARGET_OBJECTS:matdyno_hopper_kernels>)
else()
  list(FILTER sources EXCLUDE REGEX "${MATDYNO_HOPPER_LAUNCHERS}")
  list(APPEND sources absent/hopper.cpp)
endif()

add_library(matdyno_cuda_gemm STATIC ${sources})
target_link_libraries(matdyno_cuda_gemm PUBLIC matdyno_gemm_problem CUDA::cudart_static)
