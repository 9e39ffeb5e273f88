//! Which folder of the host is the SD card.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io};

const NAME: &str = "sdmc";
/// The most that a recording takes of the card.
const MOST_RECORDED_MIB: u64 = 16;

/// The folder of the host that is the SD card.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum CardFolder {
    /// An empty one, which is removed at the end.
    #[default]
    Temporary,
    /// The one that the user named.
    Chosen(PathBuf),
    /// One that the model chose. The run names it, and makes it at the first write.
    Usual(PathBuf),
    /// A temporary one that starts with what a script lists.
    Recorded(Vec<CardEntry>),
}

/// A file or a folder on the card.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CardEntry {
    /// From the card's root, which it never leaves.
    pub(crate) path: PathBuf,
    /// When a file was last changed, and its bytes.
    pub(crate) file: Option<(SystemTime, Vec<u8>)>,
}

impl CardEntry {
    pub(crate) fn create_in(&self, root: &Path) -> io::Result<()> {
        let path = root.join(&self.path);
        let Some((changed, bytes)) = &self.file else {
            return fs::create_dir_all(path);
        };
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fs::write(&path, bytes)?;
        let file = fs::File::options().write(true).open(path)?;
        file.set_modified(*changed)
    }
}

/// Like the card itself, it leaves out links, devices and pipes.
fn read_entries(root: &Path) -> io::Result<Vec<CardEntry>> {
    let (mut entries, mut bytes) = (Vec::new(), 0);
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for found in fs::read_dir(root.join(&folder))? {
            let found = found?;
            let (path, metadata) = (folder.join(found.file_name()), found.metadata()?);
            bytes += metadata.len();
            if bytes > MOST_RECORDED_MIB << 20 {
                let problem = format!("it holds more than {MOST_RECORDED_MIB} MiB");
                return Err(io::Error::other(problem));
            }
            if metadata.is_dir() {
                folders.push(path.clone());
                entries.push(CardEntry { path, file: None });
            } else if metadata.is_file() {
                let file = Some((metadata.modified()?, fs::read(found.path())?));
                entries.push(CardEntry { path, file });
            }
        }
    }
    entries.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(entries)
}

impl CardFolder {
    /// What is on the card before the run.
    pub(crate) fn contents(&self) -> io::Result<Vec<CardEntry>> {
        match self {
            Self::Chosen(root) | Self::Usual(root) if root.exists() => read_entries(root),
            Self::Recorded(entries) => Ok(entries.clone()),
            _ => Ok(Vec::new()),
        }
    }

    /// `sdmc` in Cargo's target folder if that holds `program`, or else in the current folder.
    pub(crate) fn usual_for(program: &Path) -> Self {
        let program = program
            .canonicalize()
            .unwrap_or_else(|_| program.to_owned());
        if is_test(&program) {
            return Self::Temporary;
        }
        // With `--target`, Cargo marks the platform's folder as well as the one around it.
        let folders = program.ancestors().skip_while(|path| !is_cargos(path));
        let target = folders.take_while(|path| is_cargos(path)).last();
        let folder = target.map_or_else(|| env::current_dir().unwrap_or_default(), Path::to_owned);
        Self::Usual(folder.join(NAME))
    }
}

/// A doctest, or a test with no harness, may have a `main!` like any program.
pub(crate) fn is_test(program: &Path) -> bool {
    program.file_stem().is_some_and(|name| name == "rust_out")
        || program.parent().is_some_and(|path| path.ends_with("deps"))
}

/// Cargo leaves the tag out of a folder that it did not make, and other programs use it too.
fn is_cargos(folder: &Path) -> bool {
    let tag = fs::read_to_string(folder.join("CACHEDIR.TAG"));
    tag.is_ok_and(|tag| tag.contains("cargo")) || folder.join(".rustc_info.json").exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_outside_a_target_folder_has_its_card_in_the_current_one() {
        let expected = CardFolder::Usual(env::current_dir().unwrap().join("sdmc"));
        assert_eq!(CardFolder::usual_for(Path::new("/bin/game")), expected);
    }

    #[test]
    fn a_doctest_has_a_temporary_card() {
        let program = Path::new("/rustdoctest/rust_out");
        assert_eq!(CardFolder::usual_for(program), CardFolder::Temporary);
    }
}
