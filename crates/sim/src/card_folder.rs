//! Which folder of the host is the SD card.

use std::path::{Path, PathBuf};
use std::{env, fs};

const NAME: &str = "sdmc";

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
}

impl CardFolder {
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
fn is_test(program: &Path) -> bool {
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
