matdyno_library(matdyno_gpu_numerics FOLDERS . PLUMBING LINK matdyno_gpu_instr)
set_source_files_properties(dot_operands.cpp PROPERTIES COMPILE_OPTIONS -O2)
