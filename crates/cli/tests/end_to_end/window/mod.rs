//! Playing in the window, on a real X server. `tests/run.sh full` installs one, and runs these.

mod desk;

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use image::Rgb;

use self::desk::{Desk, Game, wait_until};
use crate::project::{Project, arm_model, output};
use crate::ran::run;

const NAME: &str = "played";
const RED: Rgb<u8> = Rgb([255, 0, 0]);
/// What the window draws for the list of keys, the menu, the keyboard and sleep.
const PANEL: Rgb<u8> = Rgb([0x20, 0x28, 0x38]);

static PROJECT: LazyLock<Project> =
    LazyLock::new(|| Project::program(NAME, include_str!("../programs/played.rs")));

static DESKTOP: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    PROJECT.cargo("build").succeeds();
    vec![arm_model().with_file_name(NAME)]
});

static ARM: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    PROJECT.leveret("build").succeeds();
    vec![arm_model(), output("played.3dsx")]
});

fn shows_panel(game: &Game, is_shown: bool) {
    wait_until("a panel", || {
        (game.pixels()[(42, 478)] == PANEL) == is_shown
    });
}

fn play_everything(desk: &Desk, game: &mut Game) {
    game.prints("ready");
    assert_eq!(game.pixels().dimensions(), (800, 960));
    let pressed = Instant::now();
    game.act("key a");
    game.prints("slept");
    assert!(pressed.elapsed() > Duration::from_millis(850));
    wait_until("the frame", || game.pixels()[(799, 479)] == RED);
    assert_ne!(game.pixels()[(799, 480)], RED);
    game.act("mousemove --window WINDOW 101 521 click 1");
    game.prints("Touched { x: 10, y: 20 }");
    game.prints("Lifted");

    // Too small for a scale of 2.
    game.act("windowsize --sync WINDOW 500 480");
    let edges = [(49, 0), (50, 0), (449, 239), (450, 239)];
    wait_until("a scale of 1", || {
        edges.map(|at| game.pixels()[at] == RED) == [false, true, true, false]
    });
    game.act("windowsize --sync WINDOW 400 480 mousemove --window WINDOW 5 5 key F1");
    wait_until("the list", || game.pixels()[(2, 2)] == PANEL);
    game.act("key F1 key e");
    game.prints("CirclePad { x: 0, y: 156 }");

    game.act("key y");
    shows_panel(game, true);
    game.act("key H i x BackSpace quotedbl semicolon Return");
    game.prints(r#"typed Some("Hi\";")"#);
    shows_panel(game, false);

    game.act("key F5 F6 b");
    game.prints("card false, Wi-Fi false");
    game.act("key F5 F6 b");
    game.prints("card true, Wi-Fi true");
    for key in ["key F2", "key F4"] {
        game.act(key);
        shows_panel(game, true);
        game.act(key);
        wait_until("the program", || game.pixels()[(2, 2)] == RED);
        shows_panel(game, false);
    }
    game.act("key x");
    game.prints("played");
    game.act("key F12");
    game.prints("saved the screens as played-1.png");
    let saved = image::open(desk.file("played-1.png")).unwrap().into_rgb8();
    assert_eq!(saved[(2, 2)], RED);
}

fn programs_own(printed: &str) -> Vec<&str> {
    let lines = printed.lines();
    lines
        .filter(|line| !line.starts_with("leveret-sim:"))
        .collect()
}

fn a_played_run_replays(program: &[PathBuf]) {
    let desk = Desk::new();
    let recording = "my run #1; é.txt";
    fs::write(desk.file("card/runs"), [7]).unwrap();
    let mut game = desk.play(desk.command(program).env("LEVERET_RECORD", recording), NAME);
    play_everything(&desk, &mut game);
    let played = game.close();
    assert!(played.contains("run 7") && played.contains("closed in order"));
    assert_eq!(played.matches("leveret-sim:").count(), 2, "{played}");
    assert!(played.contains("there is no sound device"));

    // The program has changed the card since, and the replay leaves it alone.
    let replayed = run(desk.command(program).env("LEVERET_INPUT", recording)).succeeds();
    assert_eq!(programs_own(&replayed.stdout), programs_own(&played));
    let read = |name| fs::read(desk.file(name)).unwrap();
    assert!(read("played-1.png") == read("played-1.replay.png"));
    assert_eq!(read("card/runs"), [8]);
}

#[test]
#[ignore = "needs an X server"]
fn a_run_that_is_played_on_the_desktop_replays_exactly() {
    a_played_run_replays(&DESKTOP);
}

#[test]
#[ignore = "needs an X server"]
fn a_run_that_is_played_on_the_arm_model_replays_exactly() {
    a_played_run_replays(&ARM);
}

#[test]
#[ignore = "needs an X server"]
fn the_sound_reaches_the_device_and_power_ends_the_program() {
    let desk = Desk::new();
    let device = "pcm.default { type file; file heard; format raw; slave.pcm { type null } }";
    fs::write(desk.file("alsa.conf"), device).unwrap();
    let mut game = desk.play(&mut desk.command(&DESKTOP), NAME);
    game.prints("ready");
    game.act("key x");
    game.prints("played");
    game.act("key F3");
    assert!(!game.ends().contains("leveret-sim:"));

    let heard = fs::read(desk.file("heard")).unwrap();
    let values = heard.as_chunks().0.iter().copied().map(i16::from_ne_bytes);
    let values: Vec<_> = values.collect();
    let ticks = values.chunks(2).filter(|sample| sample == &[700, 0]);
    assert_eq!(ticks.count(), 100);
}

#[test]
#[ignore = "needs an X server"]
fn closing_works_in_the_menu_the_keyboard_and_sleep_and_where_home_is_forbidden() {
    let desk = Desk::new();
    for key in ["F2", "y", "F4", "l"] {
        let mut game = desk.play(&mut desk.command(&DESKTOP), NAME);
        game.prints("ready");
        game.act(&format!("windowsize --sync WINDOW 400 480 key {key}"));
        match key {
            "l" => game.prints("HOME is forbidden"),
            _ => shows_panel(&game, true),
        }
        assert!(game.close().contains("closed in order"), "{key}");
    }
}

#[test]
#[ignore = "needs an X server"]
fn a_script_has_a_window_only_if_that_is_forced() {
    let desk = Desk::new();
    let scripted = || {
        let mut command = desk.command(&DESKTOP);
        command.env("LEVERET_INPUT", "1s press B; 3600s close");
        command
    };
    run(&mut scripted()).succeeds().omits("leveret-sim:");
    let mut game = desk.play(scripted().env("LEVERET_WINDOW", "1"), NAME);
    game.prints("card true");
    game.close();
    run(desk.command(&DESKTOP).env("LEVERET_WINDOW", "0")).exits_with(71);
}

#[test]
#[ignore = "needs an X server"]
fn without_a_display_the_run_goes_on_unless_it_needs_the_window() {
    let desk = Desk::new();
    let headless = || {
        let mut command = desk.command(&DESKTOP);
        command.env_remove("DISPLAY");
        command
    };
    run(&mut headless())
        .exits_with(71)
        .omits("without a window");
    run(headless().env("DISPLAY", "no display's name"))
        .exits_with(71)
        .prints("the run goes on without a window");
    for variable in ["LEVERET_WINDOW", "LEVERET_RECORD"] {
        run(headless().env(variable, "1"))
            .exits_with(2)
            .prints("cannot open a window: there is no display");
    }
    assert!(!desk.file("1").exists());
    run(desk
        .command(&DESKTOP)
        .env("LEVERET_RECORD", "missing/run.txt"))
    .exits_with(2)
    .prints("cannot record the input in missing/run.txt");
}
