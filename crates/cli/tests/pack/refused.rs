//! What the packer cannot relocate, it refuses by name.

use object::elf::*;

use crate::elf::*;

#[track_caller]
fn assert_refused(phrases: &[&str], spoil: impl FnOnce(&mut Elf)) {
    let mut elf = Elf::program();
    spoil(&mut elf);
    crate::assert_refused(crate::pack(&elf.to_bytes()), phrases);
}

#[test]
fn relocation_types_that_a_loader_cannot_apply() {
    for (kind, name, reason) in [
        (R_ARM_MOVW_ABS_NC, "R_ARM_MOVW_ABS_NC", "whole 32-bit"),
        (R_ARM_ABS16, "R_ARM_ABS16", "whole 32-bit"),
        (R_ARM_GOT_PREL, "R_ARM_GOT_PREL", "global offset table"),
        (R_ARM_TARGET2, "R_ARM_TARGET2", "global offset table"),
        (R_ARM_TLS_LE32, "R_ARM_TLS_LE32", "thread-local"),
        (200, "relocation type 200", "cannot express"),
    ] {
        assert_refused(&[name, reason, "`COUNTER`", "`.text`", "0x100008"], |elf| {
            let counter = elf.symbol("COUNTER", DATA);
            elf.relocate(TEXT, 8, kind, counter, DATA_AT);
        });
    }
}

#[test]
fn an_unaligned_pointer() {
    assert_refused(&["`NAME`", "0x101001", "`.rodata`", "not aligned"], |elf| {
        let name = elf.symbol("NAME", RODATA);
        elf.relocate(RODATA, 1, R_ARM_ABS32, name, RODATA_AT);
    });
}

#[test]
fn a_pointer_out_of_a_loaders_reach() {
    for linked in [BASE - 4, BASE + (1 << 28)] {
        assert_refused(&["`TABLE`", &format!("points to {linked:#x}")], |elf| {
            let table = elf.symbol("TABLE", TEXT);
            elf.relocate(DATA, 0, R_ARM_ABS32, table, linked);
        });
    }
}

#[test]
fn a_branch_to_a_fixed_address() {
    assert_refused(&["R_ARM_CALL", "`rom_routine`", "fixed address"], |elf| {
        let routine = elf.symbol("rom_routine", SHN_ABS);
        elf.relocate(TEXT, 0, R_ARM_CALL, routine, 0xEB00_0000);
    });
}

#[test]
fn a_pointer_to_something_that_is_not_in_the_image() {
    for (section, reason) in [
        (SHN_UNDEF, "undefined"),
        (DEBUG, "`.debug_info`, which is not"),
    ] {
        assert_refused(&["`absent`", reason], |elf| {
            let absent = elf.symbol("absent", section);
            elf.relocate(TEXT, 0, R_ARM_ABS32, absent, BASE);
        });
    }
}

#[test]
fn a_pointer_that_the_file_does_not_hold() {
    for (section, offset, reason) in [(BSS, 0, "no contents"), (TEXT, 32, "outside that section")] {
        assert_refused(&[reason], |elf| {
            let function = elf.symbol("function", TEXT);
            elf.relocate(section, offset, R_ARM_ABS32, function, BASE);
        });
    }
}

#[test]
fn a_word_that_is_both_an_address_and_a_distance() {
    assert_refused(&["both as an address and as a distance"], |elf| {
        let value = elf.symbol("VALUE", DATA);
        elf.relocate(TEXT, 0, R_ARM_ABS32, value, DATA_AT);
        elf.relocate(TEXT, 0, R_ARM_REL32, value, DATA_AT);
    });
}

#[test]
fn veneers_unless_they_are_position_independent() {
    for name in [
        "__ARMv5LongLdrPcThunk_far",
        "__Thumbv6MABSLongThunk_PILong",
        "__far_veneer",
    ] {
        assert_refused(&["veneer", name], |elf| {
            elf.symbol(name, TEXT);
        });
    }
    let mut elf = Elf::program();
    elf.symbol("__ARMv4PILongBXThunk_far", TEXT);
    assert_eq!(crate::pack(&elf.to_bytes()).err(), None);
}

#[test]
fn a_global_offset_table() {
    assert_refused(&["`.got`", "position independence"], |elf| {
        elf.section(DATA).name = ".got".to_owned();
    });
}

#[test]
fn a_thread_local_section() {
    assert_refused(&["`.tbss` is thread-local"], |elf| {
        elf.section(BSS).name = ".tbss".to_owned();
        elf.section(BSS).flags |= SHF_TLS;
    });
}

#[test]
fn missing_or_unusable_tables() {
    assert_refused(&["no relocations", "--emit-relocs"], |elf| {
        elf.relocation_format = None
    });
    assert_refused(&["no symbol table"], |elf| elf.is_stripped = true);
    assert_refused(&["`.rel.text`", "only REL"], |elf| {
        let function = elf.symbol("function", TEXT);
        elf.relocate(TEXT, 0, R_ARM_ABS32, function, BASE);
        elf.relocation_format = Some(SHT_RELA);
    });
    assert_refused(&["`.rodata` holds dynamic relocations"], |elf| {
        elf.section(RODATA).kind = SHT_REL;
    });
}

#[test]
fn segments_that_a_loader_would_place_differently() {
    assert_refused(&["flags 0x7"], |elf| elf.loads[0].flags |= PF_W);
    assert_refused(&["data segment", "out of order"], |elf| elf.loads.reverse());
    assert_refused(&["code segment at 0x101000 is out of order"], |elf| {
        elf.loads[1].flags |= PF_X;
    });
    assert_refused(&["no code segment"], |elf| elf.loads.clear());
    assert_refused(&["starts at 0x103000", "page at 0x102000"], |elf| {
        elf.section(DATA).address += 0x1000;
    });
    assert_refused(&["code segment starts at 0x100010"], |elf| {
        elf.section(TEXT).address += 0x10;
    });
    assert_refused(&["read-only segment has BSS"], |elf| {
        elf.loads[1].extra_memory = 4
    });
    assert_refused(&["256 MiB"], |elf| elf.loads[2].extra_memory = 1 << 28);
    assert_refused(&["`.bss` lies outside"], |elf| {
        elf.loads[2].extra_memory = 0
    });
    assert_refused(&["`.bss` must be aligned to 8192"], |elf| {
        elf.section(BSS).alignment = 0x2000;
    });
}

#[test]
fn an_entry_point_that_is_not_the_first_byte_in_arm_state() {
    for entry in [BASE + 4, BASE + 1] {
        assert_refused(&[&format!("{entry:#x}"), ".leveret.entry"], |elf| {
            elf.entry = entry
        });
    }
}

#[test]
fn other_kinds_of_elf() {
    assert_refused(&["x86-64", "32-bit ARM"], |elf| elf.machine = EM_X86_64);
    assert_refused(&["machine type 243"], |elf| elf.machine = EM_RISCV);
    assert_refused(&["object file"], |elf| elf.kind = ET_REL);
    assert_refused(&["shared library"], |elf| elf.kind = ET_DYN);
}
