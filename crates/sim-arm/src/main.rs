//! Runs a `.3dsx` on an emulated ARM11 MPCore, against Leveret's model of Horizon.
//!
//! `docs/internals/model-kernel.md` in the repository describes what is modelled.

mod cpu;
mod gdb;
mod image;
mod instruction;
mod launch;
mod machine;
mod memory;
mod meter;
mod probes;
mod profile;
mod run;
mod symbols;
mod timeline;

use std::fs;
use std::num::ParseIntError;
use std::path::PathBuf;

use clap::Parser;
use leveret_sim::driver::{Address, Config, Kernel, Launch, Plan, Stop, WindowChoice};
use leveret_sim::front_end::FrontEnd;

use crate::image::Image;
use crate::launch::{Handover, Launcher};
use crate::machine::Arm;
use crate::profile::ProfileOptions;
use crate::run::Run;
use crate::symbols::Symbols;
use crate::timeline::TraceFile;

/// Runs a .3dsx on an emulated ARM11, against a strict model of the Nintendo 3DS kernel.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Environment:
  LEVERET_SEED     0 (the default) is quiet; any other number adds repeatable noise
  LEVERET_OLD_3DS  1 for a console with two cores
  LEVERET_CALIBRATION  A latency.csv, whose console's costs and switches are used
  LEVERET_SDMC     The folder that is the SD card; the default is target/sdmc
  LEVERET_TEST     1 for a test: the card is temporary and the network stays in memory

Exit status: the program's own, or 2 unusable input, 70 fault, 71 deadlock or a frozen console, 101 Break"
)]
struct Options {
    /// The program
    #[arg(value_name = "FILE.3dsx")]
    file: PathBuf,

    /// Where reports find names and lines [default: the .elf beside the program, if there is one]
    #[arg(long, value_name = "FILE.elf")]
    elf: Option<PathBuf>,

    /// Where to load the program
    #[arg(long, value_name = "ADDRESS", default_value = "0x00100000", value_parser = parse_address)]
    base: Address,

    /// Whose way of starting the program to follow
    #[arg(long, value_enum, default_value = "luma", env = "LEVERET_LAUNCHER")]
    launcher: Launcher,

    /// The run flags that the launcher sets in `_prm`; 4 is Luma3DS's "restart on exit"
    #[arg(long, value_name = "BITS", default_value_t = 4)]
    run_flags: u32,

    /// Stop with a fault after this many instructions
    #[arg(long, value_name = "N")]
    max_instructions: Option<u64>,

    /// Print counts of instructions, barriers, SVCs and ticks to stderr at the end
    #[arg(long)]
    stats: bool,

    #[command(flatten)]
    profile: ProfileOptions,

    /// What the person does, as in '1s press A; +200ms home', or a file of such steps
    #[arg(long, value_name = "SCRIPT")]
    input: Option<String>,

    /// Save both screens as a PNG when the run ends
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,

    /// Save them at this virtual time instead, such as 1.5s
    #[arg(long, value_name = "TIME")]
    screenshot_at: Option<String>,

    /// Record the sound as a WAV file
    #[arg(long, value_name = "FILE")]
    wav: Option<PathBuf>,

    /// Open the window even with a script or a screenshot, and fail if that cannot be done
    #[arg(long, overrides_with = "no_window")]
    window: bool,

    /// Open no window, and keep virtual time
    #[arg(long)]
    no_window: bool,

    /// Save what is played in the window as an input script
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,

    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,

    /// Wait for gdb on this port of 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "3333")]
    gdb: Option<u16>,

    /// Arguments for the program
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
}

impl Options {
    fn elf(&self) -> Option<PathBuf> {
        let beside = || Some(self.file.with_extension("elf")).filter(|elf| elf.is_file());
        self.elf.clone().or_else(beside)
    }
}

fn parse_address(text: &str) -> Result<Address, ParseIntError> {
    let digits = text.replace('_', "");
    match digits.strip_prefix("0x") {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16).map(Address),
        None => digits.parse().map(Address),
    }
}

fn main() {
    let options = Options::parse();
    let config = configure(&options).unwrap_or_else(|reason| Stop::Unusable(reason).exit());
    leveret_window::run(config, move |config, front_end| {
        run_program(&options, config, front_end)
    })
}

fn run_program(options: &Options, config: Config, front_end: Option<Box<dyn FrontEnd>>) -> ! {
    let mut run = boot(options, config, front_end).unwrap_or_else(|stop| stop.exit());
    let stop = match options.gdb {
        Some(port) => gdb::serve(&mut run, port, options.elf().as_deref()),
        None => run.run_to_end(),
    };
    run.write_trace(true);
    let mut kernel = run.kernel;
    kernel.machine().print_profile(&options.profile);
    if options.stats {
        let totals = kernel.machine().totals();
        eprintln!(
            "leveret-sim: {} instructions, {} barriers, {} SVCs, {} ticks",
            totals.instructions,
            totals.barriers,
            kernel.calls_begun(),
            kernel.elapsed().0,
        );
    }
    kernel.finish(stop).exit()
}

fn configure(options: &Options) -> Result<Config, String> {
    let mut config = Config::from_env(&options.file)?;
    config.input = options.input.clone().or(config.input);
    config.screenshot = options.screenshot.clone().or(config.screenshot);
    config.screenshot_at = options.screenshot_at.clone().or(config.screenshot_at);
    config.wav = options.wav.clone().or(config.wav);
    config.record = options.record.clone().or(config.record);
    if options.window {
        config.window = WindowChoice::Always;
    } else if options.no_window {
        config.window = WindowChoice::Never;
    }
    Ok(config)
}

fn boot(
    options: &Options,
    config: Config,
    front_end: Option<Box<dyn FrontEnd>>,
) -> Result<Run, Stop> {
    let mut plan = Plan::new(config).map_err(Stop::Unusable)?;
    let arm = load(options, &mut plan.config).map_err(|reason| {
        Stop::Unusable(format!("cannot run {}: {reason}", options.file.display()))
    })?;
    let trace = options.trace.as_deref().map(TraceFile::create);
    let trace = trace.transpose().map_err(Stop::Unusable)?;
    let kernel = Kernel::with_front_end(plan, front_end, arm, launch::main_thread(options.base))?;
    Ok(Run::new(
        kernel,
        options.max_instructions.unwrap_or(u64::MAX),
        trace,
    ))
}

fn load(options: &Options, config: &mut Config) -> Result<Arm, Box<dyn std::error::Error>> {
    let file = fs::read(&options.file)?;
    let image = Image::load(&file, options.base)?;
    if let Some(elf) = options.elf.as_ref().filter(|elf| !elf.is_file()) {
        return Err(format!("{} is missing", elf.display()).into());
    }
    let symbols = Symbols::new(options.elf().as_deref(), options.base);

    let name = options.file.file_stem().unwrap_or_default();
    let name = name.to_string_lossy();
    let arguments = match options.launcher {
        Launcher::Luma => {
            let path = launch::path_on_card(&name);
            config.launch = Launch::Luma { path, file };
            Some(launch::argument_list(&name, &options.arguments)?)
        }
        Launcher::Azahar if options.arguments.is_empty() => {
            config.launch = Launch::Azahar(file);
            None
        }
        Launcher::Azahar => return Err("with `--launcher azahar` it gets no arguments".into()),
    };
    let mut garbage = fastrand::Rng::with_seed(config.seed);
    let handover = arguments.map(|argument_list| Handover {
        argument_list,
        old_3ds: config.old_3ds,
        run_flags: options.run_flags,
    });
    let areas = launch::lay_out(image, handover.as_ref(), &mut garbage)?;
    Ok(Arm::new(
        &areas,
        symbols,
        garbage,
        options.profile.is_wanted(),
    )?)
}
