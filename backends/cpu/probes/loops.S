// Makes a function for every row of the catalogue and every ILP:
//
//   void loop(const void* input, void* output, int64_t trips)
//
// `input` holds the registers A0, A1, B0 and B1 and then the first value of each chain; `output`
// gets the last. Each row also gets a table of its functions, which is an array of `Loop`.

#include "backends/cpu/probes/loop_shape.h"

#ifdef __x86_64__
#include "backends/cpu/probes/loops_x86.inc"
#else
#include "backends/cpu/probes/loops_arm.inc"
#endif

// Calls `action index, ...` for each index below `count`.
.macro for_each_chain count, action, arguments:vararg
  .irp index, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23
    .if \index < \count
      \action \index, \arguments
    .endif
  .endr
.endm

// Chain i multiplies A[i % 2] by B[i / 2 % 2].
.macro advance chain, a0, a1, b0, b1, instruction:vararg
  .if \chain % 4 == 0
    issue \chain, \a0, \b0, \instruction
  .elseif \chain % 4 == 1
    issue \chain, \a1, \b0, \instruction
  .elseif \chain % 4 == 2
    issue \chain, \a0, \b1, \instruction
  .else
    issue \chain, \a1, \b1, \instruction
  .endif
.endm

.macro load_chain chain, form, bytes
  load \form, \chain, (MATDYNO_OPERAND_REGISTERS+\chain)*\bytes
.endm

.macro store_chain chain, form, bytes
  store \form, \chain, \chain*\bytes
.endm

.macro define_loop index, form, bytes, a0, a1, b0, b1, instruction:vararg
  .pushsection .text
  .p2align 4
1:
  enter_loop \form
  load \form, \a0, 0*\bytes
  load \form, \a1, 1*\bytes
  load \form, \b0, 2*\bytes
  load \form, \b1, 3*\bytes
  for_each_chain (\index+1), load_chain, \form, \bytes
  .p2align 6
2:
  .rept MATDYNO_ROUNDS_PER_TRIP
    for_each_chain (\index+1), advance, \a0, \a1, \b0, \b1, \form, \instruction
  .endr
  next_trip 2b
3:
  for_each_chain (\index+1), store_chain, \form, \bytes
  leave_loop \form
4:
  .popsection
  .quad 1b, 2b, 3b, 4b
.endm

// The table starts with the size of a register and the number of loops that follow.
.macro define_loops max_ilp, form, bytes, rest:vararg
  .quad \bytes, \max_ilp
  for_each_chain \max_ilp, define_loop, \form, \bytes, \rest
.endm

.macro define_row mnemonic, form, sources, feature
  .globl matdyno_loops_\mnemonic\()_\form
  .hidden matdyno_loops_\mnemonic\()_\form
matdyno_loops_\mnemonic\()_\form:
  define_loops_on \form, \sources, \mnemonic, \feature
.endm

.section .data.rel.ro, "aw"
.p2align 3
#define INSTRUCTION(mnemonic, form, sources, feature, ...) define_row mnemonic, form, sources, feature
#include "data/cpu_instructions.def"

.section .note.GNU-stack, "", %progbits
