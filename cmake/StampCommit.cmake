# Runs at every build. The output changes only when the commit does.
execute_process(COMMAND git --git-dir=.git describe --always --dirty --abbrev=40 --exclude=*
                WORKING_DIRECTORY "${SOURCE}" OUTPUT_VARIABLE COMMIT
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT COMMIT)
  set(COMMIT unknown)
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" @ONLY CONTENT [[
namespace matdyno {
const char* build_version() { return "@VERSION@"; }
const char* build_commit() { return "@COMMIT@"; }
}
]])
