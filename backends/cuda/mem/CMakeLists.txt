matdyno_library(matdyno_cuda_mem FOLDERS . PLUMBING LINK matdyno_cuda_instr matdyno_cuda_device)
foreach(part mem_arguments shared_kernels copy_kernels set_kernels)
  matdyno_embed(matdyno_cuda_mem ${part}.cuh)
endforeach()
