//! What the commands leave behind: files, and lines of progress.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{self, Path};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// Prints a line of progress, aligned with Cargo's.
pub fn status(verb: &str, subject: impl Display) {
    eprintln!("{verb:>12} {subject}");
}

pub fn warning(text: impl Display) {
    eprintln!("warning: {text}");
}

pub fn packed(path: &Path, size: u64) {
    let here = env::current_dir().unwrap_or_default();
    let short = path.strip_prefix(here).unwrap_or(path);
    status("Packed", format_args!("{} ({size} bytes)", short.display()));
}

/// Writes `bytes` to `path`. A failure leaves the old contents, and no reader sees half a file.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_file_with(path, |file| Ok(file.write_all(bytes)?))
}

/// As [`replace_file`], for contents that `fill` writes a piece at a time.
pub fn replace_file_with(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let ends_in_separator = path.to_string_lossy().ends_with(path::is_separator);
    ensure!(
        !path.is_dir() && !ends_in_separator,
        "cannot write {}: it is a directory; give the name of a file",
        path.display()
    );
    write_and_rename(path, |file| {
        let mut file = BufWriter::new(file);
        fill(&mut file)?;
        Ok(file.flush()?)
    })
    .with_context(|| format!("cannot write {}", path.display()))
}

fn write_and_rename(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    if path.exists() && !path.is_file() {
        // A rename would replace the pipe or device itself.
        return fill(&File::create(path)?);
    }
    // Follow a symbolic link rather than replace it.
    let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
    let dir = path.parent().unwrap_or(&path);
    fs::create_dir_all(dir)?;
    // Opened by hand for the usual permissions: a temporary file is private by default.
    let create = |name: &Path| File::create_new(name);
    let file = tempfile::Builder::new().make_in(dir, create)?;
    fill(file.as_file())?;
    file.persist(&path)?;
    Ok(())
}
