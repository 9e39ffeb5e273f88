//! Whole programs on the ARM model: panics, the way back to the computer, and the examples.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::{fs, thread};

use image::{Rgb, RgbImage};

use crate::project::{Project, leveret_on_examples};
use crate::ran::run;
use crate::symbols;

/// Held by each test that needs one of the ports that 3dslink and the examples are tied to.
pub static FIXED_PORTS: Mutex<()> = Mutex::new(());

const ERROR_RED: Rgb<u8> = Rgb([0xFF, 0x6D, 0x6B]);

static WHOLE: LazyLock<Project> =
    LazyLock::new(|| Project::program("fixture-whole", include_str!("programs/whole.rs")));

/// A card, and a place for a screenshot.
pub struct Console(tempfile::TempDir);

impl Console {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn whole(&self, words: &str) -> Command {
        self.attach(WHOLE.command(words))
    }

    pub fn example(&self, words: &str) -> Command {
        self.attach(leveret_on_examples(words))
    }

    fn attach(&self, mut command: Command) -> Command {
        command
            .env("LEVERET_SDMC", self.0.path())
            .env("LEVERET_SCREENSHOT", self.path("screens.png"))
            .env("LEVERET_NETWORK", "memory");
        command
    }

    pub fn file(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn screens(&self) -> RgbImage {
        image::open(self.path("screens.png")).unwrap().into_rgb8()
    }

    pub fn count(&self, colour: Rgb<u8>) -> usize {
        self.screens()
            .pixels()
            .filter(|&&pixel| pixel == colour)
            .count()
    }
}

#[test]
fn a_panic_names_its_task_on_the_screen_and_on_the_card() {
    let console = Console::new();
    run(&mut console.whole("run -- task"))
        .exits_with(101)
        .prints("task 'DIG' on thread 'main' panicked at src/main.rs:11:5:\n3 carrots are too few");
    let saved = console.file("leveret/panic.txt");
    assert_eq!(
        saved.split_once("backtrace#").unwrap().0,
        "task 'DIG' on thread 'main' panicked at src/main.rs:11:5:\n3 carrots are too few\n"
    );
    assert!(console.count(ERROR_RED) > 500);
}

#[test]
fn a_panic_on_a_small_stack_outlasts_main_and_a_visit_to_the_menu() {
    let console = Console::new();
    let words = "run --input '0.2s home; 0.4s resume; 0.6s press START' -- thread";
    run(&mut console.whole(words)).exits_with(101);
    let report = console.file("leveret/panic.txt");
    assert!(report.starts_with("thread 'burrow' panicked"), "{report}");
    assert!(console.count(ERROR_RED) > 300);
}

#[test]
fn home_works_after_a_panic_that_left_it_forbidden() {
    let words = "run --input '0.4s home; 0.5s resume' -- forbidding";
    run(&mut Console::new().whole(words))
        .exits_with(101)
        .prints("a fox")
        .omits("the menu is not in front");
}

#[test]
fn a_second_panic_on_the_life_cycles_thread_does_not_freeze_the_console() {
    run(&mut Console::new().whole("run -- twice"))
        .exits_with(101)
        .prints("a fox");
}

/// What the program sends to the computer at 127.0.0.1 that started it.
fn printed_back(argument: &str, status: i32) -> String {
    let listener = TcpListener::bind("127.0.0.1:17491").unwrap();
    let reader = thread::spawn(move || {
        let mut text = String::new();
        listener
            .accept()
            .unwrap()
            .0
            .read_to_string(&mut text)
            .unwrap();
        text
    });
    let words = format!("run -- {argument} 0100007f_3DSLINK_");
    let ran = WHOLE.leveret(&words).exits_with(status);
    ran.omits("cannot print");
    reader.join().unwrap()
}

#[test]
fn output_goes_back_to_the_computer_that_sent_the_program() {
    let _ports = FIXED_PORTS.lock();
    assert_eq!(
        printed_back("shutdown", 0),
        "started with 2 arguments\nended\n\x04exit status 0\n"
    );
    let text = printed_back("task", 101);
    assert!(text.contains("3 carrots are too few\n"), "{text}");
    assert!(text.ends_with("\x04exit status 101\n"), "{text}");
}

#[test]
fn a_program_runs_on_if_the_computer_does_not_listen() {
    let words = "run -- shutdown 0100007f_3DSLINK_";
    run(&mut Console::new().whole(words))
        .succeeds()
        .prints("cannot print to 127.0.0.1:17491")
        .prints("ended");
}

fn program_with(name: &str, options: &str) -> Project {
    let source = include_str!("programs/parts.rs").replace("OPTIONS", options);
    Project::program(name, &source)
}

fn links(program: &str, modules: &[&str]) -> Vec<String> {
    let is_in = |symbol: &str, module| symbol.contains(&format!("leveret::{module}::"));
    symbols::named(program, |symbol| {
        modules.iter().any(|module| is_in(symbol, module))
    })
}

#[test]
fn what_main_is_told_to_leave_out_is_not_linked() {
    let bare = program_with("fixture-bare", "life_cycle = false, screens = false");
    bare.leveret("run").succeeds().prints("awake");
    let found = links("fixture-bare", &["app", "screen", "input", "fs", "net"]);
    assert_eq!(found, [""; 0]);

    let dark = program_with("fixture-dark", "screens = false");
    let words = "run --input '50ms home; 100ms resume; 150ms close'";
    dark.leveret(words).succeeds().omits("awake");
    assert_eq!(links("fixture-dark", &["screen", "input"]), [""; 0]);
    assert!(!links("fixture-dark", &["app"]).is_empty());
}

#[test]
fn the_game_misses_no_frame_while_it_loads() {
    let input = "1s press B; 1.3s press B; 1.6s home; 2s resume; 3s press START";
    let words = format!("run --example game --input '{input}'");
    let ran = run(&mut Console::new().example(&words))
        .succeeds()
        .prints("the load was cancelled\nloading from column")
        .prints("frames shown, 0 missed");
    let number_before = |word: &str| -> u32 {
        let (before, _) = ran.stdout.split_once(word).unwrap();
        before.split_whitespace().last().unwrap().parse().unwrap()
    };
    // Three seconds, less the start and the visit to the menu.
    assert!((150..160).contains(&number_before("frames shown")), "{ran}");
    assert!(number_before("columns loaded") > 40, "{ran}");
    assert!(number_before("received") >= 149, "{ran}");
}

#[test]
fn latency_draws_and_saves_its_figures() {
    let console = Console::new();
    run(&mut console.example("run --example latency"))
        .succeeds()
        .prints("Does loopback wake a poll? yes");
    let table = console.file("leveret/latency.csv");
    let count = |kind| table.lines().filter(|line| line.starts_with(kind)).count();
    let counts = ["leveret,", "raw,", "kernel call,", "socket call,"].map(count);
    assert_eq!(counts, [10, 7, 14, 7], "{table}");
    assert!(table.contains("fact,console,,,,,\"New 3DS\""), "{table}");
    assert!(console.count(Rgb([0xFF, 0xBA, 0x39])) > 1000);
}

#[test]
fn chat_draws_on_core_0_of_an_old_3ds() {
    let console = Console::new();
    let mut command = console.example("run --example chat --input '0.3s close'");
    run(command.env("LEVERET_OLD_3DS", "1"))
        .succeeds()
        .prints("only a New 3DS has, so core 0 draws");
}

#[test]
fn chat_draws_what_a_real_client_sends() {
    let _ports = FIXED_PORTS.lock();
    let console = Console::new();
    let mut command = console.example("run --example chat --input '3s close'");
    command.env("LEVERET_NETWORK", "loopback");
    let mut chat = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(chat.stdout.take().unwrap()).lines();
    let mut wait_for = |text| assert!(lines.any(|line| line.unwrap().contains(text)), "{text}");

    wait_for("listening at");
    let mut client = TcpStream::connect("127.0.0.1:3027").unwrap();
    client.write_all(b"one\r\n\r\n\xFFtwo\nthree").unwrap();
    drop(client);
    wait_for("has left");
    assert!(chat.wait().unwrap().success());

    // Each message has a bar at its left, which for one row of text is 30 pixels high.
    let screens = console.screens();
    let is_bar = |&y: &u32| *screens.get_pixel(6, y) == Rgb([0xFF, 0xBA, 0x39]);
    assert_eq!((21..240).filter(is_bar).count(), 3 * 30);
}
