//! What a program says when it overflows a stack, panics or deadlocks.

use std::fs;
use std::sync::LazyLock;

use tempfile::tempdir;

use crate::project::{Project, output};
use crate::ran::{Ran, run};

const SOURCE: &str = include_str!("programs/accidents.rs");

/// Its first argument says what goes wrong.
pub static ACCIDENTS: LazyLock<Project> = LazyLock::new(|| {
    let project = Project::program("fixture-accidents", SOURCE);
    project.extend_manifest("leveret.features = [\"log\"]\nheapless = \"0.9\"\nlog = \"0.4\"");
    project
});

/// The file and line that end in this comment.
pub fn place_of(comment: &str) -> String {
    let is_marked = |line: &str| line.ends_with(&format!("// {comment}."));
    let index = SOURCE.lines().position(is_marked).unwrap();
    format!("src/main.rs:{}", index + 1)
}

#[test]
fn an_overflow_names_its_thread_its_size_and_the_setting() {
    for (argument, thread, bytes, setting) in [
        ("main", "main", 32768, "the option `stack` of"),
        ("thread", "digger", 8192, "the size of its `Stack`"),
        (
            "worker",
            "leveret blocking",
            16384,
            "LEVERET_BLOCKING_STACK",
        ),
    ] {
        for seed in 0..3 {
            ACCIDENTS
                .leveret(&format!("run --seed {seed} -- {argument}"))
                .exits_with(70)
                .prints(&format!("thread '{thread}"))
                .prints(&format!(
                    "overflowed its stack of {bytes} bytes: raise {setting}"
                ))
                .prints(&format!("fixture_accidents::dig at {} (", place_of("Digs")));
        }
    }
}

#[test]
fn an_overflow_under_the_locks_of_printing_is_reported_and_ends_the_program() {
    for seed in 0..3 {
        ACCIDENTS
            .leveret(&format!("run --seed {seed} -- printing"))
            .exits_with(70)
            .prints("overflowed its stack of 32768 bytes")
            .prints("This is saved")
            .omits("in its handler");
    }
}

#[track_caller]
fn assert_leads_to_the_full_vector(ran: Ran) {
    let calls = [
        ("add_enemy", "Adds"),
        ("fill_level", "Fills"),
        ("app", "Starts filling"),
    ];
    let line =
        |(name, comment)| format!("  in fixture_accidents::{name} at {}\n", place_of(comment));
    ran.prints(&calls.map(line).concat()).omits("backtrace#");
}

#[test]
fn a_panic_in_another_crate_gives_the_programs_own_lines_at_any_base() {
    for base in ["0x100000", "0x7A3000"] {
        let ran = ACCIDENTS.leveret(&format!("run --base {base} -- panic"));
        assert_leads_to_the_full_vector(ran.exits_with(101));
    }
}

pub fn saved_panic() -> String {
    let card = tempdir().unwrap();
    let mut command = ACCIDENTS.command("run -- panic");
    run(command.env("LEVERET_SDMC", card.path())).exits_with(101);
    fs::read_to_string(card.path().join("leveret/panic.txt")).unwrap()
}

#[test]
fn the_tool_decodes_a_saved_panic_however_it_was_copied() {
    let saved = saved_panic();
    let utf_16 = format!("\u{FEFF}{}", saved.replace('\n', "\r\n"));
    let utf_16 = utf_16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let logged = saved.lines().map(|line| format!("[ 1.5] Debug: {line}\n"));
    for bytes in [
        saved.clone().into_bytes(),
        utf_16,
        logged.collect::<String>().into_bytes(),
    ] {
        ACCIDENTS.write("my panic.txt", bytes);
        let ran = ACCIDENTS.leveret("backtrace 'my panic.txt'").succeeds();
        assert_leads_to_the_full_vector(ran.prints("panicked at"));
    }

    ACCIDENTS.write("other.txt", "backtrace#1 panic pc=0 lr=0 end");
    let elf = output("fixture-accidents.elf");
    run(ACCIDENTS.command("backtrace other.txt --elf").arg(elf))
        .exits_with(1)
        .prints("the backtrace is from build 1, and no ELF file here is");
    ACCIDENTS
        .leveret("backtrace Cargo.toml")
        .exits_with(1)
        .prints("holds no backtrace");
}

#[test]
fn a_deadlock_lists_each_task_and_what_it_waits_for() {
    let waits = |task, mutex, holder| {
        format!(
            "  task '{task}' on thread 1 'main'\n    \
             waits for a mutex (fixture_accidents::{mutex}), locked by task '{holder}'\n      \
             in fixture_accidents::lock_both at {}\n",
            place_of("Locks")
        )
    };
    ACCIDENTS
        .leveret("run -- deadlock")
        .exits_with(71)
        .prints(&waits("LEFT", "SHIELD", "RIGHT"))
        .prints(&waits("RIGHT", "SWORD", "LEFT"))
        .prints("task 'READERS' #0, and 2 more, on thread 1 'main'")
        .prints("waits for an item from a channel (fixture_accidents::MAIL)")
        .prints("waits for the end of task 'LEFT'");
    ACCIDENTS
        .cargo("run -- deadlock")
        .exits_with(71)
        .prints("task 'LEFT' on thread 1 'main'\n    waits for a mutex, locked by task 'RIGHT'");
}

#[test]
fn a_subnormal_float_keeps_its_bounds_check() {
    ACCIDENTS
        .leveret("run -- subnormal")
        .exits_with(101)
        .prints("the len is 256 but the index is 256");
}
