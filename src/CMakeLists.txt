matdyno_library(matdyno_core FOLDERS core PLUMBING LINK fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(matdyno_core PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/src;${PROJECT_SOURCE_DIR}>")

matdyno_library(matdyno_results FOLDERS results PLUMBING
                LINK matdyno_core nlohmann_json::nlohmann_json)
matdyno_library(matdyno_measure FOLDERS device measure PLUMBING LINK matdyno_results)
matdyno_library(matdyno_suites FOLDERS suites suites/* PLUMBING LINK matdyno_measure)
matdyno_library(matdyno_worker FOLDERS worker PLUMBING LINK matdyno_suites)

# Parts with needs of their own.
matdyno_add_parts(* suites/*)
