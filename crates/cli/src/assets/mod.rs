//! What a `.3dsx` carries besides the program: its entry in the menu, and its files.

mod default_icon;
mod icon;
mod metadata;
mod smdh;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use leveret_romfs::RomFs;

use self::icon::Icon;
pub use self::metadata::of_package;
use self::smdh::Field;

/// Where the assets come from: the options of `pack`, or a package's metadata.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Menu entry and files")]
pub struct Sources {
    /// The name in the Homebrew Menu [default: the output's name]
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// The text below the name
    #[arg(long, value_name = "TEXT")]
    pub description: Option<String>,
    /// Who made it
    #[arg(long, value_name = "TEXT")]
    pub author: Option<String>,
    /// A picture of up to 4096 x 4096 pixels, best 48 x 48
    #[arg(long, value_name = "FILE.png")]
    pub icon: Option<PathBuf>,
    /// A folder of files that the program can read
    #[arg(long, value_name = "FOLDER")]
    pub romfs: Option<PathBuf>,
}

/// The assets of all of a package's programs. The RomFS is only listed, since it may be large.
pub struct Assets {
    title: Option<String>,
    description: Field,
    author: Field,
    icon: Icon,
    romfs: Option<RomFs>,
}

/// What follows one program in its file.
pub struct Attachments<'a> {
    pub smdh: Vec<u8>,
    pub romfs: Option<&'a RomFs>,
}

impl Assets {
    pub fn load(sources: &Sources) -> Result<Self> {
        let icon = match &sources.icon {
            Some(path) => Icon::read(path)
                .with_context(|| format!("cannot use {} as the icon", path.display()))?,
            None => Icon::from_picture(&default_icon::draw()),
        };
        Ok(Self {
            title: sources.title.clone(),
            description: Field::description(sources.description.as_deref().unwrap_or_default()),
            author: Field::author(sources.author.as_deref().unwrap_or_default()),
            icon,
            romfs: sources.romfs.as_deref().map(romfs_of).transpose()?,
        })
    }

    /// For the program that the title was chosen for. Without one, it goes by `name`.
    pub fn for_main_program(&self, name: &str) -> Attachments<'_> {
        self.titled(self.title.as_deref().unwrap_or(name))
    }

    pub fn titled(&self, title: &str) -> Attachments<'_> {
        let title = Field::title(title);
        Attachments {
            smdh: smdh::encode([&title, &self.description, &self.author], &self.icon),
            romfs: self.romfs.as_ref(),
        }
    }
}

fn romfs_of(folder: &Path) -> Result<RomFs> {
    RomFs::from_folder(folder).context("cannot build the RomFS")
}
