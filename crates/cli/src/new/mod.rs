//! `cargo leveret new`.

mod origin;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use toml_edit::{DocumentMut, Item, Table, value};

use self::origin::Origin;
use crate::args::NewArgs;
use crate::{output, toolchain};

const PROGRAM: &str = include_str!("template.rs");
/// What a program with `std` has in place of the template's text.
const CHANGES_FOR_STD: [(&str, &str); 3] = [
    ("#![no_std]\n#![cfg_attr(not(test), no_main)]\n", ""),
    (
        "const PLACES",
        "leveret::heap!(free_memory);\n\nconst PLACES",
    ),
    ("leveret::main!", "leveret_std::main!"),
];
const PROFILES: &str = "\
# So that `cargo run` keeps up with 60 frames a second. For a debugger, set it to 0.
[profile.dev]
opt-level = 1
";

pub fn command(args: &NewArgs) -> Result<ExitCode> {
    let folder = &args.folder;
    ensure!(
        folder.symlink_metadata().is_err(),
        "`{}` already exists; choose another name",
        folder.display()
    );
    let title = folder.file_name().unwrap_or_default().to_string_lossy();
    let package = package_name(&title)?;
    let origin = Origin::of_this_program()?;

    cargo_new(folder, &package)?;
    complete_manifest(&folder.join("Cargo.toml"), title.trim(), &origin, args.std)?;
    output::replace_file(&folder.join("src/main.rs"), program(args.std).as_bytes())?;

    output::status(
        "Created",
        format_args!("`{package}` in {}", folder.display()),
    );
    output::status(
        "Next",
        "`cargo run`, `cargo test` or `cargo leveret build`, in that folder",
    );
    Ok(ExitCode::SUCCESS)
}

fn program(has_std: bool) -> String {
    if !has_std {
        return PROGRAM.to_owned();
    }
    let change = |text: String, (old, new)| text.replace(old, new);
    CHANGES_FOR_STD.into_iter().fold(PROGRAM.to_owned(), change)
}

/// Turns `My Game!` into `my-game`.
fn package_name(title: &str) -> Result<String> {
    let lower_case = title.to_lowercase().replace(['\'', '’'], "");
    let words =
        lower_case.split(|character: char| !character.is_alphanumeric() && character != '_');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let name = words.join("-");
    ensure!(
        !name.is_empty(),
        "a project's name needs a letter or a digit, and `{title}` has none"
    );
    ensure!(
        name != "leveret",
        "`leveret` is the runtime's own name; choose another"
    );
    // No crate's name can start with a digit, and here `3ds-something` is a likely wish.
    if name.starts_with(char::is_numeric) {
        return Ok(format!("app-{name}"));
    }
    Ok(name)
}

/// Cargo knows the reserved names, and the user's habits for workspaces and version control.
fn cargo_new(folder: &Path, package: &str) -> Result<()> {
    let mut cargo = toolchain::cargo();
    cargo.args(["new", "--bin", "--color=never", "--name", package, "--"]);
    let ran = cargo.arg(folder).output().context("cannot run Cargo")?;
    let printed = String::from_utf8_lossy(&ran.stderr);
    if ran.status.success() {
        // A change to a workspace around the project must not go unmentioned.
        for line in printed
            .lines()
            .filter(|line| line.trim_start().starts_with("Adding"))
        {
            eprintln!("{line}");
        }
        return Ok(());
    }
    let reason = printed
        .split_once("error: ")
        .map_or(&*printed, |(_, reason)| reason);
    // Cargo's advice is for its own command.
    let reason = reason.split("\nhelp:").next().unwrap_or(reason);
    bail!(
        "cannot create `{}`: {}",
        folder.display(),
        reason.trim_end()
    )
}

fn complete_manifest(path: &Path, title: &str, origin: &Origin, has_std: bool) -> Result<()> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut manifest: DocumentMut = text.parse()?;

    let mut metadata = Table::new();
    metadata.set_implicit(true);
    metadata["leveret"] = Item::Table(Table::from_iter([("title", title)]));
    manifest["package"]["metadata"] = Item::Table(metadata);
    manifest["dependencies"]["leveret"] = value(origin.dependency(&[]));
    if has_std {
        manifest["dependencies"]["leveret-std"] = value(origin.dependency(&["crates", "std"]));
    }
    manifest["dependencies"]["embedded-graphics"] = value("0.8");

    let mut text = manifest.to_string();
    // Cargo takes profiles from the root alone, and warns of any others.
    if workspace_manifest(path).is_none_or(|root| path.canonicalize().is_ok_and(|it| it == root)) {
        // Before the dependencies, so that more of those can be added at the end of the file.
        text = text.replacen("[dependencies]", &format!("{PROFILES}\n[dependencies]"), 1);
    } else {
        output::status(
            "Note",
            format_args!(
                "for smooth debug builds, put this in the workspace's Cargo.toml:\n\n{PROFILES}"
            ),
        );
    }
    output::replace_file(path, text.as_bytes())
}

fn workspace_manifest(manifest: &Path) -> Option<PathBuf> {
    let mut cargo = toolchain::cargo();
    cargo.args([
        "locate-project",
        "--workspace",
        "--message-format=plain",
        "--manifest-path",
    ]);
    let printed = String::from_utf8(cargo.arg(manifest).output().ok()?.stdout).ok()?;
    Path::new(printed.trim_end()).canonicalize().ok()
}
