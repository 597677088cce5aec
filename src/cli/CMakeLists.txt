matdyno_sources(sources .)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(matdyno_cli STATIC ${sources})
target_link_libraries(matdyno_cli PUBLIC matdyno_supervise matdyno_report PRIVATE CLI11::CLI11)
target_compile_options(matdyno_cli PRIVATE -O0)

add_executable(matdyno main.cpp)
target_link_libraries(matdyno PRIVATE matdyno_cli)
set_target_properties(matdyno PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
