matdyno_library(matdyno_core FOLDERS core PLUMBING LINK fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(matdyno_core PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/src;${PROJECT_SOURCE_DIR}>")

matdyno_library(matdyno_results FOLDERS results PLUMBING
                LINK matdyno_core nlohmann_json::nlohmann_json)
matdyno_library(matdyno_energy FOLDERS energy PLUMBING LINK matdyno_results)
matdyno_library(matdyno_measure FOLDERS device measure PLUMBING LINK matdyno_energy)
matdyno_library(matdyno_suites FOLDERS suites suites/* PLUMBING
                LINK matdyno_measure matdyno_numerics_lab)
matdyno_library(matdyno_worker FOLDERS worker PLUMBING LINK matdyno_suites)
matdyno_library(matdyno_report FOLDERS report PLUMBING LINK matdyno_energy)
matdyno_library(matdyno_supervise FOLDERS supervise PLUMBING LINK matdyno_energy)

set(stamp "${CMAKE_CURRENT_BINARY_DIR}/stamp.cpp")
add_custom_target(matdyno_stamp BYPRODUCTS "${stamp}" VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DVERSION=${PROJECT_VERSION}"
          "-DOUTPUT=${stamp}" -P "${PROJECT_SOURCE_DIR}/cmake/StampCommit.cmake")
target_sources(matdyno_supervise PRIVATE "${stamp}")

# Parts with needs of their own.
matdyno_add_parts(* report/* suites/*)
