#pragma once

#include "cli/command.hpp"

namespace matdyno {

void add_run_command(Command& root);
void add_devices_command(Command& root);
void add_instr_command(Command& root);
void add_mem_command(Command& root);
void add_peak_command(Command& root);
void add_gemm_command(Command& root);
void add_power_command(Command& root);
void add_power_sweep_command(Command& power);
void add_count_command(Command& root);
void add_pool_command(Command& root);
void add_asm_command(Command& root);
void add_export_command(Command& root);
void add_compare_command(Command& root);
void add_numerics_command(Command& root);
void add_emulate_command(Command& root);
void add_check_command(Command& root);
void add_fleet_command(Command& root);
void add_report_command(Command& root);
void add_manual_command(Command& root);
void add_completion_command(Command& root);

/// Says what went wrong on standard error, and returns the exit code for it.
int report_error(const std::exception& error);

}  // namespace matdyno
