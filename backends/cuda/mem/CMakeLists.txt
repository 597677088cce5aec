matdyno_library(matdyno_cuda_mem FOLDERS . PLUMBING
                LINK matdyno_cuda_instr matdyno_gpu_mem matdyno_cuda_device)
foreach(part mem_geometry mem_primitives copy_kernels)
  matdyno_embed(matdyno_cuda_mem ${part}.cuh)
endforeach()
