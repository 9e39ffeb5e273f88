/* The layout that a .3dsx needs: code, read-only data and data, back to back on page
   boundaries, with the entry point first and BSS last. */

ENTRY(_start)

PHDRS
{
    code   PT_LOAD FLAGS(5);
    rodata PT_LOAD FLAGS(4);
    data   PT_LOAD FLAGS(6);
}

SECTIONS
{
    . = 0x00100000;

    .text : ALIGN(0x1000)
    {
        KEEP(*(.leveret.entry))
        *(.text .text.*)
        . = ALIGN(4);
        __leveret_code_end = .;
    } :code

    .rodata : ALIGN(0x1000)
    {
        __leveret_tests_start = .;
        KEEP(*(.leveret.tests))
        __leveret_tests_end = .;
        *(.rodata .rodata.* .data.rel.ro .data.rel.ro.*)
        . = ALIGN(4);
        /* A backtrace names its program by the first word after the note's header. */
        __leveret_build_id = . + 16;
        KEEP(*(.note.gnu.build-id))
        . = ALIGN(4);
    } :rodata

    .data : ALIGN(0x1000)
    {
        *(.data .data.*)
        . = ALIGN(8);
    } :data

    .bss (NOLOAD) : ALIGN(16)
    {
        __bss_start = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(16);
        __bss_end = .;
    } :data

    /* A panic ends the program, so nothing unwinds. */
    /DISCARD/ : { *(.ARM.exidx .ARM.exidx.* .ARM.extab .ARM.extab.*) }
}
