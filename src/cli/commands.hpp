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

}  // namespace matdyno
