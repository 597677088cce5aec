// The AArch64 half of loops.S. The arguments are in x0, x1 and x2.

.arch armv8.2-a+fp16+fp16fml+dotprod+i8mm+bf16

// The operands take the last four registers.
.macro define_loops_on form, instruction:vararg
  define_loops MATDYNO_MAX_ILP, \form, 16, 28, 29, 30, 31, \instruction
.endm

// d8 to d15 belong to the caller.
.macro enter_loop form
  stp d8, d9, [sp, -64]!
  stp d10, d11, [sp, 16]
  stp d12, d13, [sp, 32]
  stp d14, d15, [sp, 48]
.endm

.macro load form, register, offset
  ldr q\register, [x0, \offset]
.endm

.macro store form, register, offset
  str q\register, [x1, \offset]
.endm

.macro issue chain, a, b, form, sources, mnemonic, feature
  \mnemonic v\chain\().\form, v\a\().\sources, v\b\().\sources
.endm

.macro next_trip label
  subs x2, x2, 1
  b.ne \label
.endm

// The barriers keep the next call's chains from overlapping this one's.
.macro leave_loop form
  ldp d14, d15, [sp, 48]
  ldp d12, d13, [sp, 32]
  ldp d10, d11, [sp, 16]
  ldp d8, d9, [sp], 64
  dsb nsh
  isb
  ret
.endm
