matdyno_library(matdyno_gpu_mem FOLDERS . PLUMBING LINK matdyno_gpu_instr)
foreach(part mem_arguments shared_kernels set_kernels)
  matdyno_embed(matdyno_gpu_mem ${part}.cuh)
endforeach()
