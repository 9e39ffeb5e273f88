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
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use leveret_romfs::RomFs;

use self::elf::Executable;
use self::encode::Extension;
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
    Packed::new(&elf, attachments.as_ref())
        .with_context(|| format!("cannot pack {input}"))?
        .write(&args.output)?;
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

/// A `.3dsx` that is ready to be written. The files of its RomFS have not been read yet.
pub struct Packed<'a> {
    before_romfs: Vec<u8>,
    romfs: Option<leveret_romfs::Image<'a>>,
}

impl<'a> Packed<'a> {
    pub fn new(elf: &[u8], attachments: Option<&Attachments<'a>>) -> Result<Self> {
        let executable = Executable::parse(elf)?;
        relocate::refuse_unlisted_addresses(&executable)?;
        let mut image = Image::load(&executable)?;
        relocate::apply(&executable, &mut image)?;

        let romfs = attachments.and_then(|attachments| attachments.romfs);
        let extension = attachments.map(|attachments| Extension {
            smdh: &attachments.smdh,
            has_romfs: romfs.is_some(),
        });
        let packed = Self {
            before_romfs: encode::file(&image, extension),
            romfs: romfs.map(RomFs::image).transpose()?,
        };
        ensure!(
            u32::try_from(packed.size()).is_ok(),
            "with its RomFS it reaches 4 GiB, which no file on an SD card can"
        );
        Ok(packed)
    }

    fn size(&self) -> u64 {
        let romfs = self.romfs.as_ref().map_or(0, |romfs| romfs.size());
        self.before_romfs.len() as u64 + romfs
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        output::replace_file_with(path, |file| {
            file.write_all(&self.before_romfs)?;
            if let Some(romfs) = &self.romfs {
                romfs.write_to(file)?;
            }
            Ok(())
        })?;
        output::packed(path, self.size());
        Ok(())
    }
}
