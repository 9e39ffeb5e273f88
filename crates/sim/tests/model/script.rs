//! Input scripts and screenshots, as a user gives them.

use std::fs;
use std::io::BufReader;
use std::path::Path;

use tempfile::TempDir;

use crate::application::*;
use crate::harness::run_fixture;
use crate::horizon::*;

/// Prints each change of the controls. A turns the screens red, B panics with a green frame
/// presented, and START exits.
#[test]
#[ignore = "a fixture for other tests"]
fn fixture_follows_the_buttons() {
    run_as_program(|| {
        let (screens, event) = (Screens::start(), start_pad());
        let mut before = [0; 3];
        while before[0] != 8 {
            join(event);
            let [held, pressed, _, circle] = newest_pad_entry();
            let now = [held, circle, newest_touch_entry()[0]];
            if now != std::mem::replace(&mut before, now) {
                print(&format!(
                    "at {}: {now:x?}",
                    tick() / TICKS_PER_MILLISECOND / 50 * 50
                ));
            }
            if pressed == 1 {
                screens.fill(0xF800);
            }
            if pressed == 2 {
                let pixels = allocate_linear(0x3_0000);
                Screens { pixels, ..screens }.fill(0x07E0);
                screens.present(1, [1, pixels, pixels, 480, 0x102, 1, 0]);
                panic!("as asked");
            }
        }
        screens.send(&[0x000B_0040, 1]);
        ok(0x01, &[1, screens.pixels, 0, 0x6_0000, 0]);
    });
}

fn run(variables: &[(&str, &str)]) -> (bool, String) {
    run_fixture("script::fixture_follows_the_buttons", variables)
}

/// The colours of the top screen, the bottom one, and the case beside it.
fn colours(file: &Path) -> [[u8; 3]; 3] {
    let decoder = png::Decoder::new(BufReader::new(fs::File::open(file).unwrap()));
    let mut reader = decoder.read_info().unwrap();
    assert_eq!(reader.info().size(), (400, 480));
    let mut bytes = vec![0; 400 * 480 * 3];
    reader.next_frame(&mut bytes).unwrap();
    [(0, 239), (40, 240), (39, 240)].map(|(x, y)| bytes.as_chunks().0[400 * y + x])
}

#[test]
fn a_script_works_as_text_and_as_a_file_from_any_editor() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("my steps.txt");
    let text = "\u{FEFF}# X; then more\r\n0.1s Press X + y\r\n\r\n+200ms\ttap 1 2; 500000us circle 0 -1\r\n\
                +50ms circle 0 0 # centre\r\n1s hold START\r\n";
    fs::write(&file, text).unwrap();
    let with_bare_returns = text.replace("\r\n", "\r");
    for input in [text, &with_bare_returns, file.to_str().unwrap()] {
        let (passed, output) = run(&[("LEVERET_INPUT", input)]);
        assert!(passed, "{output}");
        let changes = output.lines().filter_map(|line| line.split_once("at "));
        let changes: Vec<_> = changes.map(|(_, change)| change).collect();
        let expected = [
            "100: [c00, 0, 0]",
            "200: [0, 0, 0]",
            "300: [0, 0, 20001]",
            "400: [0, 0, 0]",
            "500: [0, ffff0000, 0]",
            "550: [0, 0, 0]",
            "1000: [8, 0, 0]",
        ];
        assert_eq!(changes, expected);
    }
}

#[test]
fn a_screenshot_shows_its_moment_the_last_lit_picture_or_the_panic() {
    let (white, red, green, case) = ([255; 3], [255, 0, 0], [0, 255, 0], [0x30; 3]);
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("screens #1.png");
    let cases = [
        ("1s press A; 2s press START", "", true, [red, red, case]),
        (
            "1s press A; 2s press START",
            "0.5s",
            true,
            [white, white, case],
        ),
        ("1s press B", "", false, [white, green, case]),
    ];
    for (input, time, passes, expected) in cases {
        let (passed, output) = run(&[
            ("LEVERET_INPUT", input),
            ("LEVERET_SCREENSHOT", file.to_str().unwrap()),
            ("LEVERET_SCREENSHOT_AT", time),
        ]);
        assert_eq!((passed, colours(&file)), (passes, expected), "{output}");
    }

    for quote in ["", "\""] {
        let name = file.display();
        let input = format!("0.1s press START; 1s screenshot {quote}{name}{quote} # late");
        let (_, output) = run(&[("LEVERET_INPUT", &input)]);
        assert!(output.contains("screens #1.png was not saved"), "{output}");
    }
    let (_, output) = run(&[("LEVERET_INPUT", "0.1s press START; 1s screenshot a#1")]);
    assert!(output.contains("'#1' is taken for a comment"), "{output}");
}

#[test]
fn a_mistake_is_named_before_the_program_starts() {
    let cases = [
        ("LEVERET_INPUT", "1 press A", "'1' is not a time"),
        ("LEVERET_INPUT", "-1s home", "'-1s' is not a time"),
        (
            "LEVERET_INPUT",
            "1s home; 2s press Z",
            "step '2s press Z': 'z' is none",
        ),
        ("LEVERET_INPUT", "1s jump", "the actions are press"),
        ("LEVERET_INPUT", "1s tap 5", "two whole numbers"),
        ("LEVERET_INPUT", "1s circle 200 0", "reaches 156"),
        ("LEVERET_INPUT", "missing.txt", "nor a file: missing.txt"),
        (
            "LEVERET_SCREENSHOT",
            "missing/a.png",
            "a folder that exists",
        ),
        ("LEVERET_SCREENSHOT_AT", "1s", "a time but no file"),
        ("LEVERET_INPUT", "1s confirm twice", "the actions are press"),
        ("LEVERET_WAV", "missing/a.wav", "cannot record the sound"),
    ];
    for (variable, value, expected) in cases {
        let (passed, output) = run(&[(variable, value)]);
        assert!(!passed && output.contains(expected), "{output}");
    }
}
