# Never installed: `Stage` puts it in the place of a GPU's worker.
matdyno_sources(sources .)
add_executable(worker-scripted ${sources})
target_link_libraries(worker-scripted PRIVATE matdyno_worker)
target_compile_options(worker-scripted PRIVATE -O1)
set_target_properties(worker-scripted PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
