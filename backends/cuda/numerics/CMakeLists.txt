matdyno_library(matdyno_cuda_numerics FOLDERS . PLUMBING LINK matdyno_cuda_instr)
set_source_files_properties(operands.cpp PROPERTIES COMPILE_OPTIONS -O2)
