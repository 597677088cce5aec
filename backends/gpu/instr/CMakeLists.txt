matdyno_library(matdyno_gpu_instr FOLDERS . PLUMBING LINK matdyno_gpu_jit)
# A sweep checks a hundred million accumulators.
set_source_files_properties(element.cpp probe_data.cpp PROPERTIES COMPILE_OPTIONS -O2)
matdyno_embed(matdyno_gpu_instr probe_arguments.cuh)
