find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)

matdyno_sources(sources .)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(matdyno_cli STATIC ${sources})
target_include_directories(matdyno_cli SYSTEM PRIVATE "${CSV_INCLUDE_DIR}")
target_link_libraries(matdyno_cli PUBLIC matdyno_supervise matdyno_report
                      PRIVATE CLI11::CLI11 "${CSV_LIBRARY}")
target_compile_options(matdyno_cli PRIVATE -O0)

add_executable(matdyno main.cpp)
target_link_libraries(matdyno PRIVATE matdyno_cli)
set_target_properties(matdyno PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
