//! The packer's ELF input. What it accepts, the tests' own loader loads to the bytes of the ELF.
#![no_main]

#[path = "../../../crates/cli/src/pack/elf.rs"]
mod elf;
#[path = "../../../crates/cli/src/pack/encode.rs"]
mod encode;
#[path = "../../../crates/cli/src/pack/image.rs"]
mod image;
#[path = "../../../crates/cli/tests/pack/loader.rs"]
mod loader;
#[path = "../../../crates/cli/src/pack/relocate.rs"]
mod relocate;
#[path = "../../../crates/cli/src/pack/relocation_type.rs"]
mod relocation_type;
#[path = "../../../crates/cli/tests/pack/elf.rs"]
mod samples;

// This stands in for the rest of `cargo leveret`.
mod advice {
    pub const CALL_MAIN: &str = "";
}

use object::elf::{R_ARM_ABS32, R_ARM_CALL, R_ARM_PREL31, R_ARM_REL32};
use samples::{DATA, DATA_AT, Elf, RODATA, TEXT};

fn start() {
    let mut elf = Elf::program();
    let (value, weak) = (elf.symbol("VALUE", DATA), elf.undefined_weak_symbol("hook"));
    elf.symbol("__ARMv4PILongThunk_hook", TEXT);
    elf.relocate(TEXT, 4, R_ARM_ABS32, value, DATA_AT);
    elf.relocate(TEXT, 8, R_ARM_CALL, weak, 0);
    elf.relocate(RODATA, 0, R_ARM_REL32, value, 0x1000);
    elf.relocate(RODATA, 4, R_ARM_PREL31, value, 0x1000);
    elf.relocate(RODATA, 8, R_ARM_PREL31, value, 0x8000_1000);
    elf.relocate(DATA, 28, R_ARM_ABS32, value, DATA_AT + 4);
    pack_and_load(&elf.to_bytes()).expect("the sample is sound");
    leveret_fuzz::seed("elf", [elf.to_bytes()]);
}

libfuzzer_sys::fuzz_target!(init: start(), |file: &[u8]| {
    let _ = pack_and_load(file);
});

fn pack_and_load(file: &[u8]) -> anyhow::Result<()> {
    let executable = elf::Executable::parse(file)?;
    relocate::refuse_unlisted_addresses(&executable)?;
    let mut image = image::Image::load(&executable)?;
    relocate::apply(&executable, &mut image)?;
    let packed = encode::file(&image, None);

    // At the address that it was linked for, relocating must give every word back.
    let loaded = loader::Loaded::at(image.base, &packed);
    for load in executable.loads.iter().filter(|load| load.memory_size != 0) {
        let offset = (load.address - image.base) as usize;
        assert_eq!(&loaded.memory[offset..][..load.bytes.len()], load.bytes);
    }
    Ok(())
}
