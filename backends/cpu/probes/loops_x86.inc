// The x86-64 half of loops.S. The arguments are in rdi, rsi and rdx.

.pushsection .rodata
.p2align 6
// Palette 1, with eight tiles of 16 rows of 64 bytes.
full_tiles:
  .byte 1
  .zero 15
  .fill 8, 2, 64
  .zero 16
  .fill 8, 1, 16
  .zero 8
.popsection

// The operands take the last four registers.
.macro define_loops_on form, instruction:vararg
  .ifc \form, xmm
    define_loops 12, xmm, 16, 12, 13, 14, 15, \instruction
  .endif
  .ifc \form, ymm
    define_loops 12, ymm, 32, 12, 13, 14, 15, \instruction
  .endif
  .ifc \form, zmm
    define_loops MATDYNO_MAX_ILP, zmm, 64, 28, 29, 30, 31, \instruction
  .endif
  .ifc \form, tmm
    define_loops 4, tmm, 1024, 4, 5, 6, 7, \instruction
  .endif
.endm

.macro enter_loop form
  .ifc \form, tmm
    ldtilecfg full_tiles(%rip)
    mov $64, %eax
  .endif
.endm

.macro load form, register, offset
  .ifc \form, tmm
    tileloadd \offset(%rdi,%rax), %tmm\register
  .else
    vmovups \offset(%rdi), %\form\register
  .endif
.endm

.macro store form, register, offset
  .ifc \form, tmm
    tilestored %tmm\register, \offset(%rsi,%rax)
  .else
    vmovups %\form\register, \offset(%rsi)
  .endif
.endm

.macro issue chain, a, b, form, sources, mnemonic, feature
  // Left alone, the assembler picks AVX-512's encoding of the same mnemonic.
  .ifc \feature, avx_vnni
    {vex} \mnemonic %\sources\b, %\sources\a, %\form\chain
  .else
    \mnemonic %\sources\b, %\sources\a, %\form\chain
  .endif
.endm

.macro next_trip label
  dec %rdx
  jnz \label
.endm

// The fence keeps the next call's chains from overlapping this one's.
.macro leave_loop form
  .ifc \form, tmm
    tilerelease
  .else
    vzeroupper
  .endif
  lfence
  ret
.endm
