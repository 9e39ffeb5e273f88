//! The `main` of a `.3dsx` of tests.

use core::ffi::CStr;
use core::slice;
use core::sync::atomic::Ordering::Relaxed;

use super::Case;
use super::outcome::{IS_ALONE_ON_EMULATOR, SHARES_PROCESS, SKIPPED, WANTS_OWN_PROCESS};
use crate::app::LifeCycle;
use crate::rt::options::Options;
use crate::rt::program;
use crate::{env, println};

const OPTIONS: Options = Options::DEFAULT.stack(crate::base::settings::TEST_STACK);

crate::__start!(main, OPTIONS);

/// An emulator passes no arguments, so the tool writes a test's name into a copy of the file,
/// after the marker.
#[repr(C)]
struct Choice {
    marker: [u8; 24],
    name: [u8; 256],
}

static CHOICE: Choice = Choice {
    marker: *b"leveret runs this test: ",
    name: [0; _],
};

fn main() -> u8 {
    // SAFETY: it is a static. The read is volatile since the file may have been changed.
    let choice = unsafe { (&raw const CHOICE).read_volatile() };
    let name = CStr::from_bytes_until_nul(&choice.name).map(CStr::to_str);
    if let Ok(Ok(name)) = name
        && !name.is_empty()
    {
        return run_alone(name);
    }
    let mut arguments = env::args().skip(1);
    match (arguments.next(), arguments.next()) {
        // A console or an emulator, which needs the life cycle. The model runs one test at a time.
        (None, _) => program::run_with_screens(run_all),
        (Some("--list"), None) => list(),
        (Some("--exact"), Some(name)) => run_one(name),
        _ => {
            println!("error: a file of tests takes `--list`, `--exact NAME`, or no arguments");
            2
        }
    }
}

fn cases() -> &'static [Case] {
    unsafe extern "Rust" {
        static __leveret_tests_start: [Case; 0];
        static __leveret_tests_end: [Case; 0];
    }
    let (start, end) = (
        &raw const __leveret_tests_start,
        &raw const __leveret_tests_end,
    );
    let count = (end.addr() - start.addr()) / size_of::<Case>();
    // SAFETY: the linker script puts every `Case`, and nothing else, between the two.
    unsafe { slice::from_raw_parts(start.cast(), count) }
}

impl Case {
    fn name(&self) -> &'static str {
        self.path
            .split_once("::")
            .map_or(self.path, |(_, name)| name)
    }

    fn describe(&self, heading: &str) {
        match self.failure {
            Some(text) => println!("{heading} {} fails with {text}", self.name()),
            None => println!("{heading} {}", self.name()),
        }
    }
}

fn list() -> u8 {
    for case in cases() {
        case.describe("test");
    }
    0
}

fn run_one(name: &str) -> u8 {
    match cases().iter().find(|case| case.name() == name) {
        Some(case) if case.is_ignored => SKIPPED,
        Some(case) => (case.run)(),
        None => {
            println!("error: there is no test `{name}`");
            2
        }
    }
}

fn run_alone(name: &str) -> u8 {
    IS_ALONE_ON_EMULATOR.store(true, Relaxed);
    let mut tally = Tally::default();
    tally.count(name, run_one(name));
    let status = tally.finish();
    match LifeCycle::get() {
        Ok(_) => program::finish(status),
        Err(_) => status,
    }
}

fn run_all() -> u8 {
    SHARES_PROCESS.store(true, Relaxed);
    let mut tally = Tally::default();
    for case in cases() {
        println!("running {}", case.name());
        let status = match case {
            _ if case.is_ignored => SKIPPED,
            // Its panic would end the run.
            _ if case.failure.is_some() => WANTS_OWN_PROCESS,
            _ => (case.run)(),
        };
        if status == WANTS_OWN_PROCESS {
            case.describe("to run alone:");
        }
        tally.count(case.name(), status);
    }
    tally.finish()
}

#[derive(Default)]
struct Tally {
    passed: u32,
    failed: u32,
    skipped: u32,
}

impl Tally {
    fn count(&mut self, name: &str, status: u8) {
        let (count, verdict) = match status {
            0 => (&mut self.passed, "ok"),
            SKIPPED | WANTS_OWN_PROCESS => (&mut self.skipped, "skipped"),
            _ => (&mut self.failed, "FAILED"),
        };
        *count += 1;
        println!("test {name} ... {verdict}");
    }

    fn finish(self) -> u8 {
        let Self {
            passed,
            failed,
            skipped,
        } = self;
        let verdict = if failed == 0 { "ok" } else { "FAILED" };
        println!("test result: {verdict}. {passed} passed; {failed} failed; {skipped} skipped");
        u8::from(failed > 0)
    }
}
