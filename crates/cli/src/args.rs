//! The command line.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser};

/// Builds, packs, runs and tests Leveret programs as Nintendo 3DS .3dsx files.
#[derive(Parser)]
#[command(name = "cargo-leveret", bin_name = "cargo leveret", version)]
pub enum Subcommand {
    /// Write NAME.3dsx and NAME.elf to target/3dsx, optimised
    Build(BuildArgs),
    /// Turn an ARM ELF executable into a .3dsx
    Pack(PackArgs),
}

pub fn parse() -> Subcommand {
    let mut words: Vec<OsString> = env::args_os().collect();
    // Cargo repeats the subcommand's name; an alias or a direct call does not.
    if words.get(1).is_some_and(|word| word == "leveret") {
        words.remove(1);
    }
    Subcommand::parse_from(words)
}

#[derive(Args)]
#[command(next_help_heading = "Package")]
pub struct PackageArgs {
    /// The workspace member to use
    #[arg(short, long, value_name = "NAME")]
    pub package: Option<String>,
    /// Features to turn on, separated by commas or spaces
    #[arg(short = 'F', long)]
    pub features: Vec<String>,
    /// Leave the default features off
    #[arg(long)]
    pub no_default_features: bool,
    /// The package's Cargo.toml, or the folder that holds it
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

impl PackageArgs {
    /// The feature options, spelled for Cargo.
    pub fn feature_options(&self) -> Vec<String> {
        let mut options = Vec::new();
        for features in &self.features {
            options.extend(["--features".to_owned(), features.clone()]);
        }
        if self.no_default_features {
            options.push("--no-default-features".to_owned());
        }
        options
    }
}

#[derive(Args)]
pub struct ProgramArgs {
    /// This example, instead of the package's binaries
    #[arg(long, value_name = "NAME", conflicts_with = "bin")]
    pub example: Option<String>,
    /// Only this binary
    #[arg(long, value_name = "NAME")]
    pub bin: Option<String>,
}

#[derive(Args)]
pub struct BuildArgs {
    #[command(flatten)]
    pub program: ProgramArgs,
    /// Every example, instead of the package's binaries
    #[arg(long, conflicts_with_all = ["example", "bin"])]
    pub examples: bool,
    #[command(flatten)]
    pub package: PackageArgs,
}

#[derive(Args)]
pub struct PackArgs {
    /// An executable linked with Leveret's linker script and --emit-relocs
    pub elf: PathBuf,
    /// The .3dsx to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}
