/* The RP2040's second-stage loader, for Winbond's W25Q flash, which the Pico has.

   The boot ROM copies the first 256 bytes of flash to RAM, checks their CRC, and runs them. They put the flash and its
   serial interface (SSI) into quad continuous-read mode, so that code can run from flash, and start the firmware whose
   vector table follows. mcucc fills in the CRC after linking. */
    .syntax unified
    .thumb

    .equ VECTOR_TABLE, 0x10000100
    .equ CLOCK_PAD, 0x40020004
    .equ DATA_PAD_CLEAR, 0x40023008 /* the first of four; a write here clears bits */
    .equ SSI_FORMAT, 0x18000000
    .equ SSI_EXTRA_FRAMES, 0x18000004
    .equ SSI_ENABLE, 0x18000008
    .equ SSI_DIVIDER, 0x18000014
    .equ SSI_DATA, 0x18000060
    .equ SSI_SAMPLE_DELAY, 0x180000F0
    .equ SSI_PHASES, 0x180000F4

    .equ FAST_AND_8_MA, 0x21
    .equ SCHMITT_TRIGGER, 0x02
    .equ PLAIN_8_BITS, 7 << 16
    .equ PLAIN_16_BITS, 15 << 16
    .equ QUAD_READ_32_BITS, (2 << 21) | (31 << 16) | (3 << 8)
    .equ ADDRESS_MODE_AND_WAIT, (8 << 2) | (4 << 11) /* 24 address bits, 8 mode bits, then 4 idle clocks */
    .equ COMMAND_ON_ONE_WIRE, (2 << 8) | 1
    .equ NO_COMMAND, 2

    .equ ALLOW_VOLATILE_WRITE, 0x50
    .equ SET_QUAD_ENABLE, 0x3102 /* in status register 2 */
    .equ QUAD_READ, 0xEB
    .equ STAY_IN_THIS_MODE, 0xA0

    .section .boot2, "ax"
    adr r0, register_writes
1:  ldmia r0!, {r1, r2}
    cmp r1, #0
    beq 3f
    str r2, [r1]
    movs r2, #255 /* 765 cycles, which is longer than any transfer below takes */
2:  subs r2, #1
    bne 2b
    b 1b
3:  ldmia r2!, {r0, r1}
    mov sp, r0
    bx r1

/* Pairs of an address and a value. The SSI must be off while its format changes. */
    .balign 4
register_writes:
    .word CLOCK_PAD, FAST_AND_8_MA
    .word DATA_PAD_CLEAR, SCHMITT_TRIGGER, DATA_PAD_CLEAR + 4, SCHMITT_TRIGGER
    .word DATA_PAD_CLEAR + 8, SCHMITT_TRIGGER, DATA_PAD_CLEAR + 12, SCHMITT_TRIGGER
    .word SSI_ENABLE, 0, SSI_DIVIDER, 2, SSI_SAMPLE_DELAY, 1

    /* Let the flash use four data wires, until its power goes. */
    .word SSI_FORMAT, PLAIN_8_BITS, SSI_ENABLE, 1, SSI_DATA, ALLOW_VOLATILE_WRITE, SSI_ENABLE, 0
    .word SSI_FORMAT, PLAIN_16_BITS, SSI_ENABLE, 1, SSI_DATA, SET_QUAD_ENABLE, SSI_ENABLE, 0

    /* Read address 0 once, with mode bits after which the flash expects no more command bytes. */
    .word SSI_FORMAT, QUAD_READ_32_BITS, SSI_EXTRA_FRAMES, 0, SSI_PHASES, ADDRESS_MODE_AND_WAIT | COMMAND_ON_ONE_WIRE
    .word SSI_ENABLE, 1, SSI_DATA, QUAD_READ, SSI_DATA, STAY_IN_THIS_MODE, SSI_ENABLE, 0

    /* From now on the SSI makes such a read for each miss in the cache. */
    .word SSI_PHASES, (STAY_IN_THIS_MODE << 24) | ADDRESS_MODE_AND_WAIT | NO_COMMAND, SSI_ENABLE, 1
    .word 0, VECTOR_TABLE

    .org 256
