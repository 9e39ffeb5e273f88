//! An X server of the test's own, and a person in front of it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};
use tempfile::TempDir;

use crate::ran::{Ran, run};

const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

/// Ends with its test, even one that fails.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Desk {
    display: String,
    /// The programs' current folder, which holds their card.
    folder: TempDir,
    _manager: Process,
    _server: Process,
}

impl Desk {
    pub fn new() -> Self {
        let mut server = Command::new("Xvfb");
        server.args("-displayfd 1 -noreset -nolisten tcp -screen 0 1000x1100x24".split(' '));
        let server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = Process(server.expect("tests/setup.sh installs Xvfb"));
        let mut number = String::new();
        let mut printed = BufReader::new(server.0.stdout.as_mut().unwrap());
        printed.read_line(&mut number).unwrap();
        let display = format!(":{}", number.trim());

        let mut manager = Command::new("evilwm");
        let manager = manager.args(["-fn", "fixed"]).env("DISPLAY", &display);
        let desk = Self {
            _manager: Process(manager.spawn().unwrap()),
            _server: server,
            display,
            folder: TempDir::new().unwrap(),
        };
        fs::create_dir(desk.file("card")).unwrap();
        wait_until("the window manager", || {
            desk.xdotool("get_num_desktops").code == Some(0)
        });
        desk
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// On this display, and with no sound device but what the file `alsa.conf` sets up.
    pub fn command(&self, words: &[PathBuf]) -> Command {
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .current_dir(&self.folder)
            .env_clear();
        command
            .env("DISPLAY", &self.display)
            .env("LEVERET_SDMC", "card");
        command.env("LEVERET_NETWORK", "memory");
        command.env("ALSA_CONFIG_PATH", self.file("alsa.conf"));
        command
    }

    fn xdotool(&self, words: &str) -> Ran {
        let mut command = Command::new("xdotool");
        run(command.args(words.split(' ')).env("DISPLAY", &self.display))
    }

    /// Waits for a window with this title, and points at it.
    pub fn play(&self, command: &mut Command, title: &str) -> Game<'_> {
        let output = File::create(self.file("output")).unwrap();
        command.stdout(output.try_clone().unwrap()).stderr(output);
        let mut game = Game {
            desk: self,
            process: Process(command.spawn().unwrap()),
            window: String::new(),
            read: 0,
        };
        wait_until("the window", || {
            let found = self.xdotool(&format!("search --onlyvisible --name ^{title}$"));
            game.window = found.stdout.trim().to_owned();
            !game.window.is_empty()
        });
        game.act("windowmove WINDOW 10 10 mousemove --window WINDOW 5 5 windowfocus --sync WINDOW");
        game
    }
}

pub struct Game<'a> {
    desk: &'a Desk,
    process: Process,
    window: String,
    /// How much of the output has been matched.
    read: usize,
}

impl Game<'_> {
    pub fn act(&self, words: &str) {
        (self.desk.xdotool(&words.replace("WINDOW", &self.window))).succeeds();
    }

    fn output(&self) -> String {
        fs::read_to_string(self.desk.file("output")).unwrap()
    }

    /// Waits for `phrase`, after the one that was last waited for.
    #[track_caller]
    pub fn prints(&mut self, phrase: &str) {
        let mut place = None;
        wait_until(phrase, || {
            place = self.output()[self.read..].find(phrase);
            place.is_some()
        });
        self.read += place.unwrap() + phrase.len();
    }

    pub fn pixels(&self) -> RgbImage {
        let mut xwd = Command::new("xwd");
        xwd.args(["-silent", "-nobdrs", "-id", &self.window]);
        let dump = xwd
            .env("DISPLAY", &self.desk.display)
            .output()
            .unwrap()
            .stdout;
        let field = |index: usize| u32::from_be_bytes(dump.as_chunks().0[index]);
        let [header, width, height, bits, stride, colours] = [0, 4, 5, 11, 12, 19].map(field);
        RgbImage::from_fn(width, height, |x, y| {
            let at = (header + 12 * colours + y * stride + x * bits / 8) as usize;
            Rgb([dump[at + 2], dump[at + 1], dump[at]])
        })
    }

    /// Has the window manager ask the window to close.
    pub fn close(self) -> String {
        self.act("key ctrl+alt+Escape");
        self.ends()
    }

    /// Gives all that the program printed.
    pub fn ends(mut self) -> String {
        let child = &mut self.process.0;
        wait_until("the exit", || child.try_wait().unwrap().is_some());
        assert!(child.wait().unwrap().success());
        self.output()
    }
}

impl Drop for Game<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", self.output());
        }
    }
}
