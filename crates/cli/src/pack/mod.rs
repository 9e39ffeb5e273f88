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
use crate::assets::{Assets, Attachments, Sources};
use crate::output;

pub fn command(args: &PackArgs) -> Result<ExitCode> {
    let input = args.elf.display();
    ensure!(
        !args.elf.is_dir(),
        "cannot pack {input}: it is a directory, not an ELF file"
    );
    let elf = fs::read(&args.elf).with_context(|| format!("cannot read {input}"))?;
    protect_inputs(args)?;

    let wants_assets = args.assets != Sources::default();
    let assets = wants_assets
        .then(|| Assets::load(&args.assets))
        .transpose()?;
    let name = args
        .output
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let attachments = assets.as_ref().map(|assets| assets.for_main_program(&name));
    let packed =
        to_3dsx(&elf, attachments.as_ref()).with_context(|| format!("cannot pack {input}"))?;
    output::replace_file(&args.output, &packed)?;
    output::packed(&args.output, packed.len());
    Ok(ExitCode::SUCCESS)
}

fn protect_inputs(args: &PackArgs) -> Result<()> {
    let Ok(output) = args.output.canonicalize() else {
        return Ok(());
    };
    let inputs = [
        Some(&args.elf),
        args.assets.icon.as_ref(),
        args.assets.romfs.as_ref(),
    ];
    for input in inputs.into_iter().flatten() {
        ensure!(
            !input
                .canonicalize()
                .is_ok_and(|input| output.starts_with(input)),
            "the output would overwrite the input, {}",
            input.display()
        );
    }
    Ok(())
}

pub fn to_3dsx(elf: &[u8], attachments: Option<&Attachments>) -> Result<Vec<u8>> {
    let executable = Executable::parse(elf)?;
    relocate::refuse_unlisted_addresses(&executable)?;
    let mut image = Image::load(&executable)?;
    relocate::apply(&executable, &mut image)?;
    encode::file(&image, attachments)
}
