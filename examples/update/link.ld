/* The firmware keeps below the two slots, which main.c puts at 64K and 96K. */
MEMORY {
    FLASH : ORIGIN = 0, LENGTH = 64K
    RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset_handler)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text* .rodata*) } > FLASH
    .stack (NOLOAD) : { . += 4K; stack_top = .; } > RAM
    .bss (NOLOAD) : { bss_start = .; *(.bss* COMMON) bss_end = .; } > RAM
    .data : { *(.data*) } > RAM
    ASSERT(SIZEOF(.data) == 0, "The start-up code copies no initialised variables.")
}
