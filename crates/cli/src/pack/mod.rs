//! Turns an ARM ELF executable into a `.3dsx`.
//!
//! A loader may put the image at any page, so every word that holds an address must be listed.
//! One that is missed would fail only under some launchers. The packer therefore refuses all that
//! it cannot prove movable.

mod elf;
mod encode;
mod image;
mod relocate;
mod relocation_type;

use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use self::elf::Executable;
use self::image::Image;
use crate::args::PackArgs;
use crate::output;

pub fn command(args: &PackArgs) -> Result<ExitCode> {
    let input = args.elf.display();
    ensure!(
        !args.elf.is_dir(),
        "cannot pack {input}: it is a directory, not an ELF file"
    );
    let elf = fs::read(&args.elf).with_context(|| format!("cannot read {input}"))?;
    if let (Ok(from), Ok(to)) = (args.elf.canonicalize(), args.output.canonicalize()) {
        ensure!(from != to, "the output would overwrite the input, {input}");
    }

    let packed = to_3dsx(&elf).with_context(|| format!("cannot pack {input}"))?;
    output::replace_file(&args.output, &packed)?;
    output::packed(&args.output, packed.len());
    Ok(ExitCode::SUCCESS)
}

pub fn to_3dsx(elf: &[u8]) -> Result<Vec<u8>> {
    let executable = Executable::parse(elf)?;
    relocate::refuse_unlisted_addresses(&executable)?;
    let mut image = Image::load(&executable)?;
    relocate::apply(&executable, &mut image)?;
    Ok(encode::file(&image))
}
