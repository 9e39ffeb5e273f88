//! Finds a package's assets: in `[package.metadata.leveret]`, or else in the usual places.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::Package;
use serde::Deserialize;

use super::Sources;
use crate::output;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct Table {
    title: Option<String>,
    description: Option<String>,
    author: Option<String>,
    icon: Option<String>,
}

pub fn of_package(package: &Package) -> Result<Sources> {
    let manifest = &package.manifest_path;
    let table: Table = match package.metadata.get("leveret") {
        Some(table) => serde_path_to_error::deserialize(table)
            .with_context(|| format!("cannot use [package.metadata.leveret] in {manifest}"))?,
        None => Table::default(),
    };
    let beside_manifest = |name: &str| PathBuf::from(manifest.with_file_name(name));
    let icon = match table.icon {
        // A manifest written on Windows should build elsewhere too.
        Some(path) => Some(beside_manifest(&path.replace('\\', "/"))),
        None => if_present(&beside_manifest("icon.png")),
    };
    Ok(Sources {
        title: table.title,
        description: table.description.or_else(|| package.description.clone()),
        author: table.author.or_else(|| Some(names_of(&package.authors))),
        icon,
        romfs: if_present(&beside_manifest("romfs")),
    })
}

fn if_present(path: &Path) -> Option<PathBuf> {
    // A broken link counts as present, so that it is reported and not passed over.
    if path.symlink_metadata().is_ok() {
        return Some(path.to_owned());
    }
    if let Some(found) = in_other_case(path) {
        let (found, wanted) = (found.display(), path.display());
        output::warning(format_args!("{found} is not packed; rename it to {wanted}"));
    }
    None
}

/// A `RomFS` folder is found on Windows and macOS, and would be missed in silence elsewhere.
fn in_other_case(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?;
    let mut neighbours = path.parent()?.read_dir().ok()?.flatten();
    let found = neighbours.find(|entry| entry.file_name().eq_ignore_ascii_case(name))?;
    Some(found.path())
}

/// Leaves out the `<address>` that follows a name.
fn names_of(authors: &[String]) -> String {
    let names = authors.iter().filter_map(|author| author.split('<').next());
    let names: Vec<&str> = names
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .collect();
    names.join(", ")
}
