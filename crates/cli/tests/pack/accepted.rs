//! What the packer accepts must load correctly at any base.

use object::elf::*;
use proptest::collection::btree_set;
use proptest::prelude::*;

use crate::elf::*;
use crate::loader::Loaded;

const OTHER_BASE: u32 = 0x1400_0000;

fn load(elf: &Elf) -> Loaded {
    Loaded::at(OTHER_BASE, &crate::pack(&elf.to_bytes()).unwrap())
}

/// A program whose data is `count` words, and which has no BSS.
fn with_data_words(count: u32) -> Elf {
    let mut elf = Elf::program();
    elf.section(DATA).bytes = vec![0; count as usize * 4];
    elf.section(BSS).reserved = 0;
    elf.loads[2].extra_memory = 0;
    elf
}

/// Checks that just the words at `indices` of the data are patched, each to its own target.
fn assert_data_pointers_move(count: u32, indices: &[u32]) -> Loaded {
    let mut elf = with_data_words(count);
    let table = elf.symbol("TABLE", DATA);
    for &index in indices.iter().rev() {
        elf.relocate(DATA, index * 4, R_ARM_ABS32, table, DATA_AT + index);
    }
    let loaded = load(&elf);
    let offsets: Vec<u32> = indices.iter().map(|index| 0x2000 + index * 4).collect();
    assert!(loaded.patched == offsets, "other words were patched");
    for (index, offset) in indices.iter().zip(offsets) {
        assert_eq!(loaded.word(offset), OTHER_BASE + 0x2000 + index);
    }
    loaded
}

#[test]
fn a_small_program_packs_to_exactly_these_bytes() {
    let mut elf = Elf::program();
    elf.section(TEXT).bytes = b"codeXXXX".to_vec();
    elf.section(RODATA).bytes = b"read".to_vec();
    elf.section(DATA).bytes = b"data".to_vec();
    elf.loads[2].extra_memory = 0x13C;
    let text = elf.symbol("TEXT", RODATA);
    elf.relocate(TEXT, 4, R_ARM_ABS32, text, RODATA_AT + 2);

    let expected: [&[u8]; 6] = [
        b"3DSX\x20\0\x08\0\0\0\0\0\0\0\0\0",
        b"\x08\0\0\0\x04\0\0\0\x40\x01\0\0\x3C\x01\0\0",
        b"\x01\0\0\0\0\0\0\0",
        &[0; 16],
        b"code\x02\x10\0\0readdata",
        b"\x01\0\x01\0",
    ];
    assert_eq!(crate::pack(&elf.to_bytes()).unwrap(), expected.concat());
}

#[test]
fn debug_relocations_patch_nothing_and_bss_takes_no_room() {
    let loaded = load(&Elf::program());
    assert_eq!(loaded.sizes, [32, 32, 0x140, 0x120]);
    assert_eq!(loaded.patched, []);
    for start in [0, 0x1000, 0x2000] {
        assert!(loaded.memory[start..start + 32].iter().copied().eq(1..=32));
    }
}

#[test]
fn pointers_in_every_segment_follow_the_base() {
    let mut elf = Elf::program();
    let function = elf.symbol("thumb_function", TEXT);
    let rodata_end = elf.symbol("rodata_end", RODATA);
    let bss_end = elf.symbol("__bss_end", BSS);
    elf.relocate(TEXT, 28, R_ARM_ABS32, bss_end, BSS_END);
    elf.relocate(RODATA, 0, R_ARM_TARGET1, function, BASE + 9);
    elf.relocate(DATA, 8, R_ARM_ABS32, rodata_end, RODATA_AT + 32);

    let loaded = load(&elf);
    assert_eq!(loaded.patched, [28, 0x1000, 0x2008]);
    assert_eq!(loaded.word(28), OTHER_BASE + 0x2140);
    assert_eq!(loaded.word(0x1000), OTHER_BASE + 9);
    assert_eq!(loaded.word(0x2008), OTHER_BASE + 0x1020);
}

#[test]
fn a_word_listed_twice_is_patched_once() {
    let mut elf = Elf::program();
    let value = elf.symbol("VALUE", DATA);
    elf.relocate(TEXT, 4, R_ARM_ABS32, value, DATA_AT);
    elf.relocate(TEXT, 4, R_ARM_ABS32, value, DATA_AT);
    let loaded = load(&elf);
    assert_eq!(loaded.patched, [4]);
    assert_eq!(loaded.word(4), OTHER_BASE + 0x2000);
}

#[test]
fn constants_null_pointers_and_branches_stay_as_linked() {
    let mut elf = Elf::program();
    // Its value looks like an address in the image, but is not one.
    let constant = elf.symbol("STACK_SIZE", SHN_ABS);
    let hook = elf.undefined_weak_symbol("hook");
    let function = elf.symbol("function", TEXT);
    elf.relocate(TEXT, 0, R_ARM_ABS32, constant, BASE);
    elf.relocate(TEXT, 4, R_ARM_ABS32, hook, 0);
    elf.relocate(TEXT, 8, R_ARM_CALL, hook, 0xEBFF_FFFF);
    elf.relocate(TEXT, 12, R_ARM_JUMP24, function, 0xEAFF_FFFB);
    elf.relocate(TEXT, 18, R_ARM_THM_PC22, function, 0xF800_F000);
    elf.relocate(TEXT, 24, R_ARM_V4BX, function, 0xE12F_FF1E);

    let loaded = load(&elf);
    assert_eq!(loaded.patched, []);
    assert_eq!(loaded.memory[..32], elf.section(TEXT).bytes);
}

#[test]
fn distances_are_listed_only_across_segments_and_keep_their_values() {
    let mut elf = Elf::program();
    let function = elf.symbol("function", TEXT);
    let table = elf.symbol("TABLE", RODATA);
    let back_to_code = |offset: u32| BASE.wrapping_sub(RODATA_AT + offset);
    elf.relocate(RODATA, 0, R_ARM_REL32, table, 16);
    elf.relocate(RODATA, 4, R_ARM_REL32, function, back_to_code(4));
    elf.relocate(
        RODATA,
        8,
        R_ARM_PREL31,
        function,
        back_to_code(8) & 0x7FFF_FFFF,
    );
    elf.relocate(RODATA, 12, R_ARM_PREL31, function, back_to_code(12));
    elf.relocate(RODATA, 28, R_ARM_ABS32, function, BASE);

    let loaded = load(&elf);
    assert_eq!(loaded.patched, [0x101C, 0x1004, 0x1008]);
    assert_eq!(
        loaded.memory[0x1000..0x101C],
        elf.section(RODATA).bytes[..28]
    );
}

#[test]
fn without_read_only_data_the_data_follows_the_code() {
    // rust-lld drops an empty segment; other linkers keep it.
    for keeps_empty_segment in [false, true] {
        let mut elf = Elf::program();
        elf.section(RODATA).bytes.clear();
        elf.section(DATA).address -= 0x1000;
        elf.section(BSS).address -= 0x1000;
        if !keeps_empty_segment {
            elf.loads.remove(1);
        }
        let tests_start = elf.symbol("__leveret_tests_start", RODATA);
        elf.relocate(DATA, 4, R_ARM_ABS32, tests_start, RODATA_AT);

        let loaded = load(&elf);
        assert_eq!(loaded.sizes, [32, 0, 0x140, 0x120]);
        assert_eq!(loaded.word(0x1004), OTHER_BASE + 0x1000);
    }
}

#[test]
fn data_may_be_all_bss() {
    let mut elf = Elf::program();
    elf.section(DATA).bytes.clear();
    elf.loads[2].extra_memory = 0x140;
    assert_eq!(load(&elf).sizes, [32, 32, 0x140, 0x140]);
}

#[test]
fn code_alone_may_point_past_the_image() {
    let mut elf = Elf::program();
    elf.loads.truncate(1);
    elf.section(RODATA).bytes.clear();
    elf.section(DATA).bytes.clear();
    elf.section(BSS).reserved = 0;
    let bss_start = elf.symbol("__bss_start", BSS);
    elf.relocate(TEXT, 4, R_ARM_ABS32, bss_start, BASE + 0x1000);

    let loaded = load(&elf);
    assert_eq!(loaded.sizes, [32, 0, 0, 0]);
    assert_eq!(loaded.word(4), OTHER_BASE + 0x1000);
}

#[test]
fn segments_are_padded_to_whole_words() {
    let mut elf = Elf::program();
    elf.section(RODATA).bytes.truncate(5);
    elf.section(DATA).bytes.truncate(1);
    elf.loads[2].extra_memory = 0x141;
    assert_eq!(load(&elf).sizes, [32, 8, 0x144, 0x140]);
}

#[test]
fn a_run_longer_than_a_record_is_split() {
    for (length, records) in [(0xFFFF, 1), (0x1_0000, 2), (0x1_FFFF, 3)] {
        let indices: Vec<u32> = (1..=length).collect();
        let loaded = assert_data_pointers_move(length + 2, &indices);
        assert_eq!(loaded.record_counts[2], [records, 0]);
    }
}

#[test]
fn a_gap_longer_than_a_record_is_split_and_a_final_one_is_left_out() {
    for (gap, records) in [(0xFFFF, 2), (0x1_0000, 3), (0x1_FFFE, 3), (0x1_FFFF, 4)] {
        let loaded = assert_data_pointers_move(0x4_0000, &[0, gap + 1, gap + 2]);
        assert_eq!(loaded.record_counts[2], [records, 0]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn any_pattern_of_pointers_is_patched_exactly(indices in btree_set(0..96_u32, 0..64)) {
        assert_data_pointers_move(96, &Vec::from_iter(indices));
    }
}
