#pragma once

// Shared by the assembler and the compiler.
// NOLINTBEGIN(modernize-macro-to-enum)

#define MATDYNO_MAX_ILP 24
#define MATDYNO_ROUNDS_PER_TRIP 8
/// Two registers of A and two of B, so that the multipliers' inputs change with every instruction.
#define MATDYNO_OPERAND_REGISTERS 4

// NOLINTEND(modernize-macro-to-enum)
