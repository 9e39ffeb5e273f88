//! `cargo leveret backtrace`, and the same for what a console prints.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use leveret_elf::{Backtrace, BacktraceReader, Elf, Reading};

use crate::args::BacktraceArgs;
use crate::project::Project;

pub fn command(args: &BacktraceArgs) -> Result<ExitCode> {
    let mut bytes = Vec::new();
    let source = args.file.as_deref().unwrap_or(Path::new("the input"));
    let read = match &args.file {
        Some(path) => File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
        None => io::stdin().read_to_end(&mut bytes),
    };
    read.with_context(|| format!("cannot read {}", source.display()))?;
    // PowerShell saves a program's output as UTF-16.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(
        text.contains("backtrace#"),
        "{} holds no backtrace, whose lines start with `backtrace#`",
        source.display()
    );

    let candidates = match &args.elf {
        Some(path) => vec![path.clone()],
        None => elf_files_of(&Project::find(&args.package)?),
    };
    let mut reader = BacktraceReader::default();
    for line in text.split(['\n', '\r']).filter(|line| !line.is_empty()) {
        match reader.read(line) {
            Reading::Text => println!("{line}"),
            Reading::Part => {}
            Reading::Whole(backtrace) => println!("{}", describe(&backtrace, &candidates)?),
        }
    }
    if let Some(backtrace) = reader.finish() {
        println!("{}", describe(&backtrace, &candidates)?);
        println!("  ... the rest was cut off");
    }
    Ok(ExitCode::SUCCESS)
}

fn elf_files_of(project: &Project) -> Vec<PathBuf> {
    let folders = [project.output_dir.clone(), project.output_dir.join("tests")];
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    let paths = entries.map(|entry| entry.path());
    paths
        .filter(|path| path.extension().is_some_and(|it| it == "elf"))
        .collect()
}

fn describe(backtrace: &Backtrace, candidates: &[PathBuf]) -> Result<String> {
    for path in candidates {
        let elf = Elf::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        if elf.build_id() == Some(backtrace.build_id) {
            return Ok(backtrace.describe(&elf));
        }
    }
    anyhow::bail!(
        "the backtrace is from build {:x}, and no ELF file here is\n\
         help: name the .elf that was built with that very .3dsx, with `--elf FILE`",
        backtrace.build_id
    )
}

/// Passes a program's output on as it comes, and follows each backtrace with its meaning.
pub struct Decoding<W> {
    sink: W,
    elf: [PathBuf; 1],
    reader: BacktraceReader,
    line: Vec<u8>,
}

impl<W> Decoding<W> {
    pub fn new(sink: W, elf: &Path) -> Self {
        Self {
            sink,
            elf: [elf.to_owned()],
            reader: BacktraceReader::default(),
            line: Vec::new(),
        }
    }
}

impl<W: Write> Write for Decoding<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.sink.write_all(piece)?;
            self.line.extend(piece);
            if !piece.ends_with(b"\n") {
                continue;
            }
            let line = std::mem::take(&mut self.line);
            if let Reading::Whole(backtrace) = self.reader.read(&String::from_utf8_lossy(&line)) {
                let described = describe(&backtrace, &self.elf);
                let text = described.unwrap_or_else(|error| format!("{error:#}"));
                writeln!(self.sink, "{text}")?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}
