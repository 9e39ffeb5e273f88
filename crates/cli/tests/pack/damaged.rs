//! Damaged input gets an error or a loadable file, and never a crash.

use object::elf::{R_ARM_ABS32, R_ARM_PREL31, R_ARM_REL32};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::elf::*;
use crate::loader::Loaded;
use crate::{assert_refused, pack};

fn sound_file() -> Vec<u8> {
    let mut elf = Elf::program();
    let value = elf.symbol("VALUE", DATA);
    elf.relocate(TEXT, 4, R_ARM_ABS32, value, DATA_AT);
    elf.relocate(RODATA, 0, R_ARM_REL32, value, 0x1000);
    elf.relocate(RODATA, 4, R_ARM_PREL31, value, 0x1000);
    elf.relocate(DATA, 28, R_ARM_ABS32, value, DATA_AT + 4);
    elf.to_bytes()
}

/// Most fields are words, and overflow needs the extremes.
fn awkward_word() -> impl Strategy<Value = u32> {
    prop_oneof![
        0..64_u32,
        BASE..BSS_END,
        u32::MAX - 0x1000..=u32::MAX,
        any::<u32>(),
    ]
}

fn assert_refused_or_loadable(file: &[u8]) {
    match pack(file) {
        Ok(packed) => assert_ne!(Loaded::at(BASE, &packed).sizes[0], 0, "no code"),
        Err(complaint) => assert!(complaint.starts_with("error: cannot pack in.elf: ")),
    }
}

#[test]
fn the_undamaged_file_packs() {
    let loaded = Loaded::at(BASE, &pack(&sound_file()).unwrap());
    assert_eq!(loaded.patched, [4, 0x1000, 0x1004, 0x201C]);
}

proptest! {
    #[test]
    fn a_truncated_file_is_called_that(length in 4..sound_file().len()) {
        assert_refused(pack(&sound_file()[..length]), &["truncated"]);
    }

    #[test]
    fn with_changed_bytes(changes in vec(any::<(Index, u8)>(), 1..6)) {
        let mut file = sound_file();
        for (place, byte) in changes {
            *place.get_mut(&mut file) = byte;
        }
        assert_refused_or_loadable(&file);
    }

    #[test]
    fn with_changed_words(changes in vec((any::<Index>(), awkward_word()), 1..4)) {
        let mut file = sound_file();
        for (place, word) in changes {
            *place.get_mut(file.as_chunks_mut().0) = word.to_le_bytes();
        }
        assert_refused_or_loadable(&file);
    }
}
