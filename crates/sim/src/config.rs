//! What the environment chooses about a run.

use std::env;
use std::path::{Path, PathBuf};

use crate::calibration::Calibration;
use crate::card_folder::{CardFolder, is_test};

pub(crate) const SEED_VARIABLE: &str = "LEVERET_SEED";
pub(crate) const TEST_VARIABLE: &str = "LEVERET_TEST";

/// The choices that, with the program, decide everything about a run.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// 0 is quiet. Any other seed picks the starting tick, the switches and the noise.
    pub seed: u64,
    /// Whether the date and the random bytes are the host's. Otherwise the seed decides them.
    pub follows_host: bool,
    /// The date at the start, in milliseconds since 1970, whatever the host or the seed says.
    pub clock: Option<i64>,
    /// What decides the random bytes, whatever the host or the seed says.
    pub random_seed: Option<u64>,
    /// Two cores in place of four.
    pub old_3ds: bool,
    /// The costs and the switches of one console.
    pub calibration: Calibration,
    /// The folder that is the SD card.
    pub card: CardFolder,
    /// How the program was started, which decides where it finds its RomFS.
    pub launch: Launch,
    /// How far the program's sockets reach.
    pub reach: Reach,
    /// What the person does: the steps of a script, or the name of a file that holds them.
    pub input: Option<String>,
    /// Where to save a picture of the screens.
    pub screenshot: Option<PathBuf>,
    /// When to save it, such as `1.5s`, if not at the end.
    pub screenshot_at: Option<String>,
    /// Where to record the sound.
    pub wav: Option<PathBuf>,
    /// The program's name, for the window's title and the pictures that are saved from it.
    pub name: String,
    /// Whether a window opens.
    pub window: WindowChoice,
    /// Where to save what is played in the window, as a script.
    pub record: Option<PathBuf>,
}

/// Whether a run has a window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WindowChoice {
    /// It has none, as in a test.
    #[default]
    Never,
    /// It has one once the screens are lit, if there is a display and no script or screenshot.
    Automatic,
    /// It has one from the start, or fails.
    Always,
}

/// How far a program's sockets reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// To each other, and to the peers that a test scripts.
    #[default]
    Memory,
    /// To and from the host's 127.0.0.1.
    Loopback,
    /// To and from wherever the host's own sockets do.
    Host,
}

/// How a program was started.
#[derive(Clone, Debug)]
pub enum Launch {
    /// As native code. Archive 3 is built from this folder, if there is one.
    Native(Option<PathBuf>),
    /// By Luma3DS: the file is on the card, and archive 3 is not the program's.
    Luma {
        /// Where on the card, such as `/3ds/game.3dsx`.
        path: String,
        /// The whole 3DSX file.
        file: Vec<u8>,
    },
    /// By Azahar, from this 3DSX file: archive 3 is its RomFS.
    Azahar(Vec<u8>),
}

impl Default for Launch {
    fn default() -> Self {
        Self::Native(None)
    }
}

impl Config {
    /// Reads the `LEVERET_` variables that `docs/reference/model.md` lists, for a run of the file `program`.
    ///
    /// # Errors
    ///
    /// A message that names the variable whose value makes no sense.
    pub fn from_env(program: &Path) -> Result<Self, String> {
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        let config = Self {
            name: name.into_owned(),
            ..Self::for_test()?
        };
        // A test must find the same world on every machine, and leave the user's alone.
        if flag_from_env(TEST_VARIABLE)? {
            return Ok(config);
        }
        let chosen = folder_from_env("LEVERET_SDMC")?.map(CardFolder::Chosen);
        Ok(Self {
            card: chosen.unwrap_or_else(|| CardFolder::usual_for(program)),
            follows_host: number_from_env(SEED_VARIABLE)?.is_none(),
            reach: reach_from_env()?,
            input: text_from_env("LEVERET_INPUT"),
            screenshot: path_from_env("LEVERET_SCREENSHOT"),
            screenshot_at: text_from_env("LEVERET_SCREENSHOT_AT"),
            wav: path_from_env("LEVERET_WAV"),
            window: window_from_env(program)?,
            record: path_from_env("LEVERET_RECORD").filter(|_| !is_test(program)),
            ..config
        })
    }

    /// Whether the run is to be given a front end, on a host that has a display or not.
    pub fn wants_window(&self, has_display: bool) -> bool {
        let is_scripted = self.input.is_some() || self.screenshot.is_some();
        match self.window {
            WindowChoice::Never => false,
            WindowChoice::Automatic => self.record.is_some() || has_display && !is_scripted,
            WindowChoice::Always => true,
        }
    }

    /// As [`from_env`](Self::from_env) would with `LEVERET_TEST=1`.
    pub(crate) fn for_test() -> Result<Self, String> {
        let calibration = path_from_env("LEVERET_CALIBRATION").map(|path| Calibration::load(&path));
        let calibration = calibration.transpose()?.unwrap_or_default();
        Ok(Self {
            seed: number_from_env(SEED_VARIABLE)?.unwrap_or(0),
            old_3ds: flag_from_env("LEVERET_OLD_3DS")? || calibration.is_old_3ds(),
            calibration,
            launch: Launch::Native(romfs_folder()?),
            ..Self::default()
        })
    }
}

fn window_from_env(program: &Path) -> Result<WindowChoice, String> {
    const NAME: &str = "LEVERET_WINDOW";
    Ok(match (flag_from_env(NAME)?, path_from_env(NAME)) {
        _ if is_test(program) => WindowChoice::Never,
        (true, _) => WindowChoice::Always,
        (false, Some(_)) => WindowChoice::Never,
        (false, None) => WindowChoice::Automatic,
    })
}

fn reach_from_env() -> Result<Reach, String> {
    let value = env::var_os("LEVERET_NETWORK").unwrap_or_default();
    match value.to_str() {
        Some("memory") => Ok(Reach::Memory),
        Some("" | "loopback") => Ok(Reach::Loopback),
        Some("host") => Ok(Reach::Host),
        _ => Err(format!(
            "LEVERET_NETWORK must be memory, loopback or host, not {value:?}"
        )),
    }
}

fn romfs_folder() -> Result<Option<PathBuf>, String> {
    match (
        folder_from_env("LEVERET_ROMFS")?,
        path_from_env("CARGO_MANIFEST_DIR"),
    ) {
        (None, Some(package)) => {
            leveret_romfs::folder_of_package(&package).map_err(|error| error.to_string())
        }
        (named, _) => Ok(named),
    }
}

/// An empty variable counts as unset, here and below.
fn path_from_env(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

fn text_from_env(name: &str) -> Option<String> {
    path_from_env(name).map(|text| text.to_string_lossy().into_owned())
}

fn folder_from_env(name: &str) -> Result<Option<PathBuf>, String> {
    match path_from_env(name) {
        Some(path) if !path.is_dir() => Err(format!(
            "{name} must name a folder that exists, and {} is not one",
            path.display()
        )),
        folder => Ok(folder),
    }
}

fn flag_from_env(name: &str) -> Result<bool, String> {
    match number_from_env(name)? {
        None | Some(0) => Ok(false),
        Some(1) => Ok(true),
        Some(other) => Err(format!("{name} must be 0 or 1, not {other}")),
    }
}

pub(crate) fn number_from_env(name: &str) -> Result<Option<u64>, String> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    match value.to_string_lossy().parse() {
        Ok(number) => Ok(Some(number)),
        Err(_) => Err(format!("{name} must be a whole number, not {value:?}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_needs_a_display_and_no_script_unless_it_is_forced() {
        let plain = |window| Config {
            window,
            ..Config::default()
        };
        let wishes = |config: &Config| [false, true].map(|it| config.wants_window(it));
        assert_eq!(wishes(&plain(WindowChoice::Never)), [false, false]);
        assert_eq!(wishes(&plain(WindowChoice::Automatic)), [false, true]);

        let (mut scripted, mut pictured) = (
            plain(WindowChoice::Automatic),
            plain(WindowChoice::Automatic),
        );
        scripted.input = Some("1s close".into());
        pictured.screenshot = Some("end.png".into());
        for mut config in [scripted, pictured] {
            assert_eq!(wishes(&config), [false, false]);
            config.window = WindowChoice::Always;
            assert_eq!(wishes(&config), [true, true]);
        }
    }
}
