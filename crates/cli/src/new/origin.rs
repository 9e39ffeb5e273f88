//! Where this program came from. The runtime that goes with it is in the same place.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml_edit::{InlineTable, Value};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CRATES_IO: &str = "registry+https://github.com/rust-lang/crates.io-index";

pub enum Origin {
    Checkout(String),
    Git { url: String, revision: String },
    CratesIo,
    OtherRegistry { index: String },
}

impl Origin {
    pub fn of_this_program() -> Result<Self> {
        if let Some(origin) = installed_from().as_deref().and_then(Self::remote) {
            return Ok(origin);
        }
        let sources = Path::new(env!("CARGO_MANIFEST_DIR"));
        // A published package is unpacked alone, into a folder of another name.
        let Some(checkout) = sources
            .ancestors()
            .nth(2)
            .filter(|_| sources.ends_with("crates/cli"))
        else {
            return Ok(Self::CratesIo);
        };
        ensure!(
            checkout.join("Cargo.toml").is_file(),
            "this tool was built from {}, which is gone\n\
             help: run `cargo install --locked --path crates/cli` where Leveret is now",
            checkout.display()
        );
        Ok(Self::Checkout(checkout.display().to_string()))
    }

    /// From a source as Cargo writes it, such as `git+URL?branch=main#REVISION`.
    fn remote(source: &str) -> Option<Self> {
        match source.split_once('+')? {
            _ if source == CRATES_IO => Some(Self::CratesIo),
            ("registry", index) => Some(Self::OtherRegistry {
                index: index.into(),
            }),
            ("sparse", _) => Some(Self::OtherRegistry {
                index: source.into(),
            }),
            ("git", location) => {
                let (url, revision) = location.rsplit_once('#')?;
                let url = url.split_once('?').map_or(url, |(url, _)| url);
                Some(Self::Git {
                    url: url.into(),
                    revision: revision.into(),
                })
            }
            _ => None,
        }
    }

    /// What follows a crate's name in a manifest. `folders` lead to that crate in a checkout.
    pub fn dependency(&self, folders: &[&str]) -> Value {
        let table = |keys: &[(&str, &str)]| InlineTable::from_iter(keys.iter().copied()).into();
        match self {
            Self::Checkout(root) => {
                let path: PathBuf = [root.as_str()].iter().chain(folders).collect();
                table(&[("path", &path.to_string_lossy())])
            }
            Self::Git { url, revision } => table(&[("git", url), ("rev", revision)]),
            Self::CratesIo => VERSION.into(),
            Self::OtherRegistry { index } => {
                table(&[("version", VERSION), ("registry-index", index)])
            }
        }
    }
}

/// What `cargo install` keeps beside its `bin` folder.
#[derive(Deserialize)]
struct InstallRecords {
    /// By `NAME VERSION (SOURCE)`.
    installs: BTreeMap<String, IgnoredAny>,
}

/// This program's source, if `cargo install` put it where it is.
fn installed_from() -> Option<String> {
    let program = env::current_exe().ok()?.canonicalize().ok()?;
    let records = fs::read(program.ancestors().nth(2)?.join(".crates2.json")).ok()?;
    let records: InstallRecords = serde_json::from_slice(&records).ok()?;
    let prefix = format!("{} {VERSION} (", env!("CARGO_PKG_NAME"));
    let mut packages = records.installs.keys();
    let source = packages.find_map(|package| package.strip_prefix(&prefix)?.strip_suffix(')'));
    source.map(String::from)
}
