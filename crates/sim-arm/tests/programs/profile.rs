//! `--profile`, its regions and its listings.

use crate::assembler::*;
use crate::faults::elf_with_functions;
use crate::runner::{Installed, install};

const BARRIER: u32 = 0xEE07_0FBA;
const BARRIER_IF_EQUAL: u32 = 0x0E07_0FBA;
const GET_SYSTEM_TICK: u32 = 0x28;

/// The cells of each line of `text` that ends in `ending`.
fn cells<'a>(text: &'a str, ending: &str) -> Vec<Vec<&'a str>> {
    let lines = text.lines().filter(|line| line.ends_with(ending));
    lines
        .map(|line| line.split_whitespace().collect())
        .collect()
}

/// `work` is entered ten times, and skips one instruction.
fn worker() -> Installed {
    let mut functions = vec![("_start", 0)];
    let installed = install(|program| {
        let mut begin = |name, at: Label| functions.push((name, u64::from(at.address() - BASE)));
        program.set(11, 10).add(11, 0).repeat(10, |program| {
            begin("_ZN4demo4work17h0123456789abcdefE", program.here());
            program.emit(&[BARRIER, BARRIER_IF_EQUAL]);
            program.aside(|skipped| _ = skipped.copy(1, 2));
            program.svc(GET_SYSTEM_TICK, &[]);
            begin("rest", program.here());
        });
    });
    installed.write("demo.elf", &elf_with_functions(&functions));
    installed
}

#[test]
fn the_table_charges_each_function_and_adds_up_to_the_whole_run() {
    let installed = worker();
    let report = installed.run(0, &["--profile", "--stats"]).stderr;
    let work = &cells(&report, "demo::work")[0];
    let ticks = (10 * (2 + 2 + 1 + 8 + 340)).to_string();
    assert_eq!(work[0], ticks);
    assert_eq!(work[2..7], ["40", "10", "10", "3400", "10"]);

    let total = &cells(&report, "total")[0];
    let [ticks, _, instructions, barriers, calls, ..] = total[..] else {
        panic!("{report}");
    };
    let stats = format!(
        "leveret-sim: {instructions} instructions, {barriers} barriers, {calls} SVCs, {ticks} ticks\n"
    );
    assert!(report.ends_with(&stats), "{report}");
    assert_eq!(installed.run(0, &["--stats"]).stderr, stats);
}

#[test]
fn a_listing_shows_only_what_ran_at_any_base() {
    let installed = worker();
    let options = ["--listing", "work", "--base", "0x00200000"];
    let report = installed.run(3, &options).stderr;
    let (_, listing) = report.split_once("\ndemo::work\n").unwrap();
    let lines = cells(listing, "");
    assert_eq!(lines.len(), 6, "{listing}");
    assert_eq!(lines[1][..4], ["10", "20", "00200024", "mcr"]);
    assert_eq!(lines[4], ["..."]);
    assert_eq!(lines[5], ["10", "3480", "00200034", "svc", "#0x28"]);

    let mistyped = installed.run(0, &["--listing", "wrok"]);
    mistyped.assert_stopped(0, "no function that ran has \"wrok\"");
}

#[test]
fn a_program_fences_names_and_resets_its_regions() {
    let installed = install(|program| {
        let [one, two] = [b"one", b"two"].map(|name| program.constant(name));
        let start = |name| [0x000E_0042, 3, 3 << 4 | 0xA, name];
        program.connect(b"leveret:sim\0");
        let marks: [(&[u32], usize); 7] = [
            (&start(one), 1),
            (&[0x000C_0040, 2], 2),
            (&start(two), 4),
            (&[0x000C_0040, 0], 8),
            (&start(one), 16),
            (&[0x000C_0040, 1], 32),
            (&[0x000C_0040, 0], 0),
        ];
        program.emit(&[BARRIER; 64]);
        for (mark, barriers) in marks {
            program.request(mark).emit(&vec![BARRIER; barriers]);
        }
    });
    let barriers_and_calls = |options: &[&str]| {
        let report = installed.run(0, options).stderr;
        let totals = cells(&report, "total").into_iter();
        totals.map(|row| row[3..5].join(" ")).collect::<Vec<_>>()
    };
    assert_eq!(barriers_and_calls(&["--profile"]), ["18 0", "4 0", "32 0"]);
    assert_eq!(barriers_and_calls(&["--region", "two"]), ["4 0"]);

    let unknown = installed.run(0, &["--region", "three"]);
    unknown.assert_stopped(0, "there are [\"one\", \"two\", \"\"]");
    unknown.assert_stopped(0, "the profile has no names: no ELF file");
}
