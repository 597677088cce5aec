matdyno_sources(sources .)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(matdyno_cli STATIC ${sources})
target_link_libraries(matdyno_cli PUBLIC matdyno_supervise matdyno_html matdyno_numerics_lab
                                  PRIVATE CLI11::CLI11)
target_compile_options(matdyno_cli PRIVATE -O0)

add_executable(matdyno main.cpp)
target_link_libraries(matdyno PRIVATE matdyno_cli)
set_target_properties(matdyno PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# The build tree is laid out like an install, so that `compare h200` works in both.
file(GLOB references CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/data/reference/*.jsonl")
foreach(reference IN LISTS references)
  cmake_path(GET reference FILENAME name)
  configure_file("${reference}" "${PROJECT_BINARY_DIR}/share/matdyno/reference/${name}" COPYONLY)
endforeach()
