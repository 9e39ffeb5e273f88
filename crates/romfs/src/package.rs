//! Finds a Cargo package's RomFS folder, for the packer and the desktop alike.

use std::fs;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

use crate::Error;

const DEFAULT_FOLDER: &str = "romfs";
/// The tables of `package.metadata` and their keys that name the folder. The first one wins.
const KEYS: [(&str, &str); 3] = [
    ("leveret", "romfs"),
    ("cargo-3ds", "romfs_dir"),
    ("cargo-3ds", "romfs-dir"),
];

/// The RomFS folder of the package whose `Cargo.toml` is in `package`.
///
/// It is the one that `romfs` names under `[package.metadata.leveret]`, or else `romfs_dir` under
/// `[package.metadata.cargo-3ds]`. If neither is set it is `romfs`, or `None` if that is absent.
pub fn folder_of_package(package: &Path) -> Result<Option<PathBuf>, Error> {
    let manifest = package.join("Cargo.toml");
    let text = fs::read_to_string(&manifest);
    let text = text.map_err(|cause| Error::Read(manifest.clone(), cause))?;
    let named = named_folder(package, &text);
    let named = named.map_err(|reason| Error::Manifest(manifest, reason))?;

    // A broken link counts as present, so that it is reported and not passed over.
    let default = package.join(DEFAULT_FOLDER);
    Ok(named.or(default.symlink_metadata().is_ok().then_some(default)))
}

fn named_folder(package: &Path, manifest: &str) -> Result<Option<PathBuf>, String> {
    let manifest = DeTable::parse(manifest).map_err(|error| error.to_string())?;
    let manifest = DeValue::Table(manifest.into_inner());
    refuse_other_spellings(&manifest)?;
    for (table, key) in KEYS {
        if let Some(value) = look_up(&manifest, &["package", "metadata", table, key]) {
            let explain = |problem| format!("`{key}` under [package.metadata.{table}] {problem}");
            return resolve(package, value).map(Some).map_err(explain);
        }
    }
    Ok(None)
}

/// The packer refuses every unknown key, but a run on the desktop reads only this one.
fn refuse_other_spellings(manifest: &DeValue) -> Result<(), String> {
    let table = look_up(manifest, &["package", "metadata", "leveret"]).and_then(DeValue::as_table);
    for key in table.into_iter().flat_map(DeTable::keys) {
        let key = key.get_ref();
        if key != "romfs" && key.to_lowercase().contains("romfs") {
            return Err(format!(
                "under [package.metadata.leveret] the key is `romfs`, not `{key}`"
            ));
        }
    }
    Ok(())
}

fn look_up<'a>(table: &'a DeValue<'a>, keys: &[&str]) -> Option<&'a DeValue<'a>> {
    let mut keys = keys.iter();
    keys.try_fold(table, |table, key| Some(table.get(*key)?.get_ref()))
}

fn resolve(package: &Path, value: &DeValue) -> Result<PathBuf, String> {
    let name = value.as_str().ok_or("must be a path in quotes")?;
    // A manifest written on Windows should build elsewhere too.
    let folder = package.join(name.replace('\\', "/"));
    let problem = match folder.canonicalize() {
        Err(cause) => format!("cannot be read: {cause}"),
        Ok(real) if !real.is_dir() => "is not a folder".to_owned(),
        // Each build would pack the sources and the builds before it.
        Ok(real)
            if package
                .canonicalize()
                .is_ok_and(|package| package.starts_with(&real)) =>
        {
            "holds the whole package; give the files a folder of their own".to_owned()
        }
        Ok(_) => return Ok(folder),
    };
    Err(format!("names {}, which {problem}", folder.display()))
}
