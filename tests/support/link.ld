ENTRY(start)
SECTIONS {
    .text CODE : { KEEP(*(.vectors)) *(.text* .rodata* .srodata* .ARM.extab*) }
    .ARM.exidx : { *(.ARM.exidx*) }
    .bss RAM + 0x10000 (NOLOAD) : { *(.data* .sdata* .bss* .sbss* COMMON) }
    stack_bottom = RAM;
    stack_top = RAM + 0x10000;
}
