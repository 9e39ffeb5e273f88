//! Finds a package's assets: in Leveret's table of metadata, or else in that of `cargo 3ds`, or else
//! in the usual places.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::Package;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::Sources;
use crate::output;

const LEVERET: &str = "leveret";
const CARGO_3DS: &str = "cargo-3ds";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct LeveretTable {
    title: Option<String>,
    description: Option<String>,
    author: Option<String>,
    icon: Option<String>,
    /// `leveret_romfs` reads it, for the desktop too.
    #[serde(rename = "romfs")]
    _romfs: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "a table")]
struct Cargo3dsTable {
    name: Option<String>,
    description: Option<String>,
    authors: Option<Vec<String>>,
    icon_path: Option<String>,
    #[serde(rename = "romfs_dir", alias = "romfs-dir")]
    _romfs_dir: Option<String>,
    /// Not an error, since a later `cargo 3ds` may know them.
    #[serde(flatten)]
    unknown: BTreeMap<String, IgnoredAny>,
}

pub fn of_package(package: &Package, workspace_metadata: &Value) -> Result<Sources> {
    warn_of_misplaced_tables(package, workspace_metadata);
    let ours: LeveretTable = table(package, LEVERET)?;
    let theirs: Cargo3dsTable = table(package, CARGO_3DS)?;
    for key in theirs.unknown.keys() {
        output::warning(format_args!(
            "`{key}` under [package.metadata.{CARGO_3DS}] has no effect; \
             the keys are `name`, `description`, `authors`, `icon_path` and `romfs_dir`"
        ));
    }

    let dir = PathBuf::from(package.manifest_path.with_file_name(""));
    let icon = match ours.icon.or(theirs.icon_path) {
        // A manifest written on Windows should build elsewhere too.
        Some(path) => Some(dir.join(path.replace('\\', "/"))),
        // A broken link counts as present, so that it is reported and not passed over.
        None => Some(dir.join("icon.png")).filter(|path| path.symlink_metadata().is_ok()),
    };
    let romfs = leveret_romfs::folder_of_package(&dir)?;
    for (found, usual_name) in [(&icon, "icon.png"), (&romfs, "romfs")] {
        if found.is_none() {
            warn_of_other_case(&dir, usual_name);
        }
    }

    let description = ours.description.or(theirs.description);
    let authors = theirs.authors.as_ref().unwrap_or(&package.authors);
    Ok(Sources {
        title: ours.title.or(theirs.name),
        description: description.or_else(|| package.description.clone()),
        author: ours.author.or_else(|| Some(names_of(authors))),
        icon,
        romfs,
    })
}

fn table<T: Default + DeserializeOwned>(package: &Package, name: &str) -> Result<T> {
    let Some(table) = package.metadata.get(name) else {
        return Ok(T::default());
    };
    let manifest = &package.manifest_path;
    serde_path_to_error::deserialize(table)
        .with_context(|| format!("cannot use [package.metadata.{name}] in {manifest}"))
}

fn warn_of_misplaced_tables(package: &Package, workspace_metadata: &Value) {
    for (place, metadata) in [
        ("package", &package.metadata),
        ("workspace", workspace_metadata),
    ] {
        for name in metadata
            .as_object()
            .into_iter()
            .flat_map(|tables| tables.keys())
        {
            let meant = match name.to_lowercase().replace('_', "-").as_str() {
                LEVERET | "cargo-leveret" => LEVERET,
                CARGO_3DS | "3ds" => CARGO_3DS,
                _ => continue,
            };
            if (place, name.as_str()) != ("package", meant) {
                output::warning(format_args!(
                    "[{place}.metadata.{name}] has no effect; use [package.metadata.{meant}]"
                ));
            }
        }
    }
}

/// A `RomFS` folder is found on Windows and macOS, and would be missed in silence elsewhere.
fn warn_of_other_case(dir: &Path, name: &str) {
    let mut entries = dir.read_dir().into_iter().flatten().flatten();
    if let Some(found) = entries.find(|entry| entry.file_name().eq_ignore_ascii_case(name)) {
        output::warning(format_args!(
            "{} is not packed; rename it to {name}",
            found.path().display()
        ));
    }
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
