matdyno_library(matdyno_cuda_instr FOLDERS . PLUMBING LINK matdyno_cuda_jit matdyno_suites)
# A sweep checks a hundred million accumulators.
set_source_files_properties(element.cpp probe_data.cpp PROPERTIES COMPILE_OPTIONS -O2)
matdyno_embed(matdyno_cuda_instr "${PROJECT_SOURCE_DIR}/data/nvidia_instructions.csv")
matdyno_embed(matdyno_cuda_instr probe_prelude.cuh)
