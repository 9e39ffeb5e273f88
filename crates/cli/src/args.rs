//! The command line.

use std::env;
use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, Parser};

use crate::assets::Sources;
use crate::console::Address;
use crate::runner::Runner;

/// Builds, packs, runs and tests Leveret programs as Nintendo 3DS .3dsx files.
#[derive(Parser)]
#[command(name = "cargo-leveret", bin_name = "cargo leveret", version)]
pub enum Subcommand {
    /// Create a project in a new folder
    New(NewArgs),
    /// Write NAME.3dsx and NAME.elf to target/3dsx, optimised
    Build(BuildArgs),
    /// Look for errors in the code for the console and in the assets, and write no program
    Check(BuildArgs),
    /// Build a program and run it on the ARM model, an emulator or a console
    Run(RunArgs),
    /// Build the package's tests as .3dsx files and run them
    Test(TestArgs),
    /// Turn an ARM ELF executable into a .3dsx
    Pack(PackArgs),
    /// Give the functions and lines of a backtrace that a program printed or saved
    Backtrace(BacktraceArgs),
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
    /// Turn every feature on
    #[arg(long)]
    pub all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    pub no_default_features: bool,
    /// Changes nothing, since every build for the console is optimised
    #[arg(short, long)]
    pub release: bool,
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
        if self.all_features {
            options.push("--all-features".to_owned());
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
pub struct NewArgs {
    /// The folder to create. Its name gives the package's, and the title in the menu
    #[arg(value_name = "NAME")]
    pub folder: PathBuf,
    /// Start a program that has Rust's standard library and a heap
    #[arg(long)]
    pub std: bool,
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
pub struct RunArgs {
    #[command(flatten)]
    pub program: ProgramArgs,
    /// Set LEVERET_SEED, which decides the model's random choices
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Run `CMD FILE.3dsx` instead of the model
    #[arg(long, value_name = "CMD")]
    #[arg(conflicts_with_all = ["ModelArgs", "arguments"])]
    pub runner: Option<Runner>,
    /// Send it to the Homebrew Menu of a console, which is searched for if no address is given
    #[arg(long, value_name = "ADDRESS")]
    #[arg(conflicts_with_all = ["ModelArgs", "seed", "runner"])]
    pub console: Option<Option<Address>>,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
    #[command(flatten)]
    pub model: ModelArgs,
    #[command(flatten)]
    pub package: PackageArgs,
}

/// The ARM model checks these itself.
#[derive(Args)]
#[command(next_help_heading = "ARM model")]
pub struct ModelArgs {
    /// Where to load the program, such as 0x200000
    #[arg(long, value_name = "ADDRESS")]
    pub base: Option<OsString>,
    /// Stop after this many instructions
    #[arg(long, value_name = "N")]
    pub max_instructions: Option<NonZero<u64>>,
    /// Save the screens as a PNG
    #[arg(long, value_name = "FILE")]
    pub screenshot: Option<OsString>,
    /// When to save them, in the model's time
    #[arg(long, value_name = "TIME", requires = "screenshot")]
    pub screenshot_at: Option<OsString>,
    /// Record the sound as a WAV file
    #[arg(long, value_name = "FILE")]
    pub wav: Option<OsString>,
    /// Press buttons and type as this script says
    #[arg(long, value_name = "SCRIPT")]
    pub input: Option<OsString>,
    /// Save what is played in the window as a script for --input
    #[arg(long, value_name = "FILE", conflicts_with = "no_window")]
    pub record: Option<OsString>,
    /// Open the window even with a script or a screenshot, and fail if that cannot be done
    #[arg(long, overrides_with = "no_window")]
    pub window: bool,
    /// Open no window, and keep virtual time
    #[arg(long)]
    pub no_window: bool,
    /// Print where the program spent its instructions
    #[arg(long)]
    pub profile: bool,
    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<OsString>,
    /// Wait for gdb on this port of 127.0.0.1 [default: 3333]
    #[arg(long, value_name = "PORT")]
    pub gdb: Option<Option<u16>>,
}

#[derive(Args)]
pub struct TestArgs {
    /// Run only the tests whose names contain this
    pub filter: Option<String>,
    /// Match FILTER against whole names
    #[arg(long, requires = "filter")]
    pub exact: bool,
    /// Only this integration test
    #[arg(long, value_name = "NAME", group = "target")]
    pub test: Option<String>,
    /// Only the library's unit tests
    #[arg(long, group = "target")]
    pub lib: bool,
    /// Only this binary's unit tests
    #[arg(long, value_name = "NAME", group = "target")]
    pub bin: Option<String>,
    /// Run each test with the seeds 0 to N-1 [default: LEVERET_SEEDS, or 1]
    #[arg(long, value_name = "N", conflicts_with = "seed")]
    pub seeds: Option<NonZero<u64>>,
    /// Run each test with this one seed [default: LEVERET_SEED]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Fail a test that runs more instructions than this [default: 2000000000]
    #[arg(long, value_name = "N")]
    pub max_instructions: Option<NonZero<u64>>,
    /// Fail a run that takes longer than this [default: 120, or 600 with --runner or --console]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<NonZero<u32>>,
    /// Write the .3dsx files and stop
    #[arg(long)]
    pub no_run: bool,
    /// Run `CMD FILE.3dsx` once for each file, instead of the model
    #[arg(long, value_name = "CMD")]
    #[arg(conflicts_with_all = ["filter", "exact", "seeds", "max_instructions"])]
    pub runner: Option<Runner>,
    /// Send each file to the Homebrew Menu of a console, which is searched for if no address is given
    #[arg(long, value_name = "ADDRESS")]
    #[arg(conflicts_with_all = ["filter", "exact", "seeds", "seed", "max_instructions", "runner"])]
    pub console: Option<Option<Address>>,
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
    #[command(flatten)]
    pub assets: Sources,
}

#[derive(Args)]
pub struct BacktraceArgs {
    /// A panic.txt, or a log of what the program printed [default: the standard input]
    pub file: Option<PathBuf>,
    /// The program's ELF file [default: the one in target/3dsx that fits]
    #[arg(long, value_name = "FILE.elf")]
    pub elf: Option<PathBuf>,
    #[command(flatten)]
    pub package: PackageArgs,
}
