//! The running program's own file, and its RomFS.

use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use leveret_romfs::RomFs;

use super::codes::NOT_FOUND;
use super::path::CardPath;
use crate::config::Launch;
use crate::result::Refusal;

const HEADER_SIZE_AT: usize = 4;
const SHORT_HEADER: usize = 32;
const LONG_HEADER: usize = 44;
const ROMFS_OFFSET_AT: usize = 0x28;

#[derive(Default)]
pub(super) struct Program {
    path: Option<CardPath>,
    /// Empty unless it has a path.
    pub file: Arc<[u8]>,
    archive: Option<Arc<[u8]>>,
    /// Becomes `archive` when that is first opened.
    folder: Option<PathBuf>,
}

impl Program {
    pub fn new(launch: Launch) -> Self {
        let mut program = Self::default();
        match launch {
            Launch::Native(folder) => program.folder = folder,
            Launch::Luma { path, file } => {
                program.path = CardPath::parse(&path);
                program.file = file.into();
            }
            Launch::Azahar(file) => {
                program.archive = romfs_offset(&file).map(|offset| file[offset..].into());
            }
        }
        program
    }

    pub fn path(&self) -> Option<CardPath> {
        self.path.clone()
    }

    /// The image that archive 3 serves.
    pub fn romfs(&mut self) -> Result<Arc<[u8]>, Refusal> {
        if let Some(folder) = self.folder.take() {
            let image = image_of(&folder)
                .map_err(|error| format!("cannot make a RomFS of {}: {error}", folder.display()))?;
            self.archive = Some(image);
        }
        Ok(self.archive.clone().ok_or(NOT_FOUND)?)
    }

    /// On both routes, so that a test need not know which one the program takes.
    pub fn replace_romfs(&mut self, image: &[u8]) {
        self.folder = None;
        self.archive = (!image.is_empty()).then(|| image.into());
        if self.path.is_none() {
            return;
        }
        let mut file = self.file.to_vec();
        file.truncate(romfs_offset(&file).unwrap_or(file.len()));
        if header_size(&file) < LONG_HEADER {
            file.splice(
                SHORT_HEADER..header_size(&file),
                [0; LONG_HEADER - SHORT_HEADER],
            );
            file[HEADER_SIZE_AT] = LONG_HEADER as u8;
        }
        let offset = if image.is_empty() { 0 } else { file.len() };
        file[ROMFS_OFFSET_AT..LONG_HEADER].copy_from_slice(&(offset as u32).to_le_bytes());
        file.extend(image);
        self.file = file.into();
    }
}

/// Written in place, since turning a `Vec` into an `Arc` would take twice the memory.
fn image_of(folder: &Path) -> Result<Arc<[u8]>, leveret_romfs::Error> {
    let tree = RomFs::from_folder(folder)?;
    let image = tree.image()?;
    let mut bytes: Arc<[u8]> = iter::repeat_n(0, image.size() as usize).collect();
    image.write_to(&mut Arc::make_mut(&mut bytes))?;
    Ok(bytes)
}

/// Of a file that a driver has loaded, and so found whole.
fn header_size(file: &[u8]) -> usize {
    u16::from_le_bytes([file[HEADER_SIZE_AT], file[HEADER_SIZE_AT + 1]]).into()
}

fn romfs_offset(file: &[u8]) -> Option<usize> {
    let field = file[..header_size(file)].get(ROMFS_OFFSET_AT..LONG_HEADER)?;
    let offset = u32::from_le_bytes(field.try_into().ok()?) as usize;
    (header_size(file)..=file.len())
        .contains(&offset)
        .then_some(offset)
}
