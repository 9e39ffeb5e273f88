//! The `main` of a `.3dsx` of tests.

use core::slice;

use super::Case;
use super::outcome::SKIPPED;
use crate::app::program;
use crate::rt::options::Options;
use crate::{env, println, screen};

const OPTIONS: Options = Options::DEFAULT.stack(crate::config::TEST_STACK);

crate::__start!(main, OPTIONS);

fn main() -> u8 {
    let mut arguments = env::args().skip(1);
    match (arguments.next(), arguments.next()) {
        // A console or an emulator, which needs the life cycle. The model runs one test at a time.
        (None, _) => program::run_with_screens(&screen::Driver, run_all),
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
}

fn list() -> u8 {
    for case in cases() {
        match case.failure {
            Some(text) => println!("test {} fails with {text}", case.name()),
            None => println!("test {}", case.name()),
        }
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

/// A panic ends the run, so tests that should panic are skipped.
fn run_all() -> u8 {
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for case in cases() {
        println!("running {}", case.name());
        let can_run = !case.is_ignored && case.failure.is_none();
        let (count, verdict) = match if can_run { (case.run)() } else { SKIPPED } {
            0 => (&mut passed, "ok"),
            SKIPPED => (&mut skipped, "skipped"),
            _ => (&mut failed, "FAILED"),
        };
        *count += 1;
        println!("test {} ... {verdict}", case.name());
    }
    let verdict = if failed == 0 { "ok" } else { "FAILED" };
    println!("test result: {verdict}. {passed} passed; {failed} failed; {skipped} skipped");
    u8::from(failed > 0)
}
