//! `memcpy`, `memmove`, `memset` and `memcmp`, which move several words with one instruction.
//!
//! They take the place of the weak ones of compiler-builtins. Only a program whose entry point is
//! Leveret's gets them, so a host's C library keeps its own.
//!
//! The ARM11 can load a word from any address, and the compiler relies on that too. But `ldm` and
//! `stm` need a multiple of 4. None of the functions touches a byte outside its arguments, or lr.

#[doc(hidden)]
#[macro_export]
macro_rules! __memory_functions {
    () => {
        ::core::arch::global_asm!(
            r#"
.macro leveret_begin name, aliases:vararg
    .pushsection .text.\name, "ax", %progbits
    .arm
    .balign 4
    .irp symbol, \name, \aliases
        .global \symbol
        .type \symbol, %function
        \symbol:
    .endr
    .cfi_sections .debug_frame
    .cfi_startproc
.endm

.macro leveret_end name
    .cfi_endproc
    .size \name, . - \name
    .popsection
.endm

@ r0 is the target, which is also the result, r1 the source, and r2 the count.
@ Each count is kept one step too low, so that the carry flag says whether a whole step is left.
leveret_begin memcpy, __aeabi_memcpy, __aeabi_memcpy4, __aeabi_memcpy8
    mov ip, r0
    cmp r2, #4
    blo 5f
1:  tst ip, #3
    ldrbne r3, [r1], #1
    strbne r3, [ip], #1
    subne r2, r2, #1
    bne 1b
    subs r2, r2, #32
    blo 4f
    push {{r4-r10}}
    .cfi_adjust_cfa_offset 28
    tst r1, #3
    bne 6f
2:  ldmia r1!, {{r3-r10}}
    subs r2, r2, #32
    stmia ip!, {{r3-r10}}
    bhs 2b
3:  pop {{r4-r10}}
    .cfi_adjust_cfa_offset -28
4:  adds r2, r2, #28
7:  ldrhs r3, [r1], #4
    strhs r3, [ip], #4
    subshs r2, r2, #4
    bhs 7b
5:  ands r2, r2, #3
    bxeq lr
8:  ldrb r3, [r1], #1
    subs r2, r2, #1
    strb r3, [ip], #1
    bne 8b
    bx lr
    .cfi_adjust_cfa_offset 28
6:  .irp register, r3, r4, r5, r6, r7, r8, r9, r10
        ldr \register, [r1], #4
    .endr
    subs r2, r2, #32
    stmia ip!, {{r3-r10}}
    bhs 6b
    b 3b
leveret_end memcpy

@ The memcpy above goes upwards, and reads each step before it writes it. So only a target that
@ begins within the source needs the same done downwards.
leveret_begin memmove, __aeabi_memmove, __aeabi_memmove4, __aeabi_memmove8
    sub r3, r0, r1
    cmp r3, r2
    bhs memcpy
    add ip, r0, r2
    add r1, r1, r2
    cmp r2, #4
    blo 5f
1:  tst ip, #3
    ldrbne r3, [r1, #-1]!
    strbne r3, [ip, #-1]!
    subne r2, r2, #1
    bne 1b
    subs r2, r2, #32
    blo 4f
    push {{r4-r10}}
    .cfi_adjust_cfa_offset 28
    tst r1, #3
    bne 6f
2:  ldmdb r1!, {{r3-r10}}
    subs r2, r2, #32
    stmdb ip!, {{r3-r10}}
    bhs 2b
3:  pop {{r4-r10}}
    .cfi_adjust_cfa_offset -28
4:  adds r2, r2, #28
7:  ldrhs r3, [r1, #-4]!
    strhs r3, [ip, #-4]!
    subshs r2, r2, #4
    bhs 7b
5:  ands r2, r2, #3
    bxeq lr
8:  ldrb r3, [r1, #-1]!
    subs r2, r2, #1
    strb r3, [ip, #-1]!
    bne 8b
    bx lr
    .cfi_adjust_cfa_offset 28
6:  .irp register, r10, r9, r8, r7, r6, r5, r4, r3
        ldr \register, [r1, #-4]!
    .endr
    subs r2, r2, #32
    stmdb ip!, {{r3-r10}}
    bhs 6b
    b 3b
leveret_end memmove

@ ARM's own form has the count in r1, and the byte in r2. C's has them the other way round.
leveret_begin __aeabi_memset, __aeabi_memset4, __aeabi_memset8
    and r2, r2, #0xFF
    orr r2, r2, r2, lsl #8
    orr r2, r2, r2, lsl #16
    mov ip, r0
    cmp r1, #4
    blo 5f
1:  tst ip, #3
    strbne r2, [ip], #1
    subne r1, r1, #1
    bne 1b
    mov r3, r2
    subs r1, r1, #64
    blo 3f
    push {{r4-r9}}
    .cfi_adjust_cfa_offset 24
    .irp register, r4, r5, r6, r7, r8, r9
        mov \register, r2
    .endr
2:  stmia ip!, {{r2-r9}}
    subs r1, r1, #64
    stmia ip!, {{r2-r9}}
    bhs 2b
    pop {{r4-r9}}
    .cfi_adjust_cfa_offset -24
3:  adds r1, r1, #56
4:  stmiahs ip!, {{r2, r3}}
    subshs r1, r1, #8
    bhs 4b
    tst r1, #4
    strne r2, [ip], #4
5:  ands r1, r1, #3
    bxeq lr
6:  strb r2, [ip], #1
    subs r1, r1, #1
    bne 6b
    bx lr
leveret_end __aeabi_memset

leveret_begin __aeabi_memclr, __aeabi_memclr4, __aeabi_memclr8
    mov r2, #0
    b __aeabi_memset
leveret_end __aeabi_memclr

leveret_begin memset, __leveret_memset
    mov r3, r1
    mov r1, r2
    mov r2, r3
    b __aeabi_memset
leveret_end memset

leveret_begin memcmp, bcmp
    subs r2, r2, #8
    blo 2f
1:  ldr r3, [r0], #4
    ldr ip, [r1], #4
    cmp r3, ip
    ldreq r3, [r0], #4
    ldreq ip, [r1], #4
    cmpeq r3, ip
    bne 4f
    subs r2, r2, #8
    bhs 1b
2:  ands r2, r2, #7
3:  moveq r0, #0
    bxeq lr
    ldrb r3, [r0], #1
    ldrb ip, [r1], #1
    cmp r3, ip
    bne 4f
    subs r2, r2, #1
    b 3b
    @ The byte at the lowest address decides, so it is made the most significant.
4:  rev r3, r3
    rev ip, ip
    cmp r3, ip
    movhi r0, #1
    mvnlo r0, #0
    bx lr
leveret_end memcmp

.purgem leveret_begin
.purgem leveret_end
"#
        );
    };
}
