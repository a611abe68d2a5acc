/* Assembler macros that begin and end a function, for every Arm instruction set.

   They describe each change of the stack with .cfi directives, so that a debugger can unwind through a kernel. That
   description goes to .debug_frame and takes no flash. They also follow the compiler's -mbranch-protection. */
#ifdef __ASSEMBLER__
/* clang-format off */
#ifdef __ARM_RWPI
#error "These kernels use r9, which -frwpi reserves. Generate the model again with --cpu host, for portable C."
#endif

.syntax unified
.thumb
.cfi_sections .debug_frame
#ifdef __ARM_FEATURE_BTI_DEFAULT
.eabi_attribute 74, 1 /* Tag_BTI_use */
#endif
#ifdef __ARM_FEATURE_PAC_DEFAULT
.eabi_attribute 76, 1 /* Tag_PACRET_use */
#endif

/* Records that sp has just moved down by this much. A function's fifth argument is always at sp + stack_bytes. */
.macro stack_grew bytes
    .set stack_bytes, stack_bytes + (\bytes)
    .cfi_def_cfa_offset stack_bytes
.endm

/* Records that the caller's values of these registers have just been pushed, with the first at the lowest address. */
.macro saved registers:vararg
    .set saved_bytes, 0
    .irp register, \registers
    .set saved_bytes, saved_bytes + 4
    .endr
    stack_grew saved_bytes
    .set saved_at, -stack_bytes
    .irp register, \registers
    .cfi_offset \register, saved_at
    .set saved_at, saved_at + 4
    .endr
.endm

.macro save registers:vararg
    push {\registers}
    saved \registers
.endm

/* Each function has a section of its own, which the linker can drop. No kernel reads data from its code, so the section
   has the flags that -mpure-code gives: allocated, executable and execute-only. Arm's own linker would want a line in
   the scatter file for that. */
.macro begin_function name
#ifdef __ARMCC_VERSION
    .section .text.\name, "ax", %progbits
#else
    .section .text.\name, "0x20000006", %progbits
#endif
    .p2align 2
    .global \name
    .type \name, %function
    .thumb_func
\name:
    .cfi_startproc
    .set stack_bytes, 0
#ifdef __ARM_FEATURE_PAC_DEFAULT
    .inst.w 0xF3AF800D /* pacbti r12, lr, sp, which older assemblers do not know */
    push {r12}
    stack_grew 4
#elif defined(__ARM_FEATURE_BTI_DEFAULT)
    .inst.w 0xF3AF800F /* bti */
#endif
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

/* Starts a return by dropping this many bytes of local variables. */
.macro begin_return locals
    .cfi_remember_state
    .set body_stack_bytes, stack_bytes
    .if \locals
    add sp, #\locals
    stack_grew -(\locals)
    .endif
.endm

/* Pops these registers and the return address. Code that follows is part of the body again, with its whole frame. */
.macro end_return registers:vararg
#ifdef __ARM_FEATURE_PAC_DEFAULT
    pop {\registers, lr}
    .cfi_def_cfa_offset 4
    .irp register, \registers, lr
    .cfi_restore \register
    .endr
    pop {r12}
    .cfi_def_cfa_offset 0
    .inst.w 0xF3AF802D /* aut r12, lr, sp */
    bx lr
#else
    pop {\registers, pc}
#endif
    .cfi_restore_state
    .set stack_bytes, body_stack_bytes
.endm
/* clang-format on */
#endif
