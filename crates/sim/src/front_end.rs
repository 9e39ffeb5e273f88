//! All that the model knows of a window: something that shows, plays, and tells what the player does.

pub use crate::picture::{BOTTOM_SCREEN_CORNER, Colour, HEIGHT, WIDTH};
pub use crate::sound::{RATE as SAMPLE_RATE, Sample};

/// How far the circle pad and the C-stick reach each way.
pub const STICK_REACH: i16 = 156;

/// Lets a person play a run. While it is open, virtual time keeps to the wall clock.
///
/// The model calls it from any of its threads, and stands still until the call returns.
pub trait FrontEnd: Send {
    /// Comes first, and at most once.
    ///
    /// # Errors
    ///
    /// Why nothing can be shown. No other call follows.
    fn open(&mut self) -> Result<(), String>;

    /// Comes once for each refresh of the screens.
    fn show(&mut self, view: View);

    /// Plays these after the samples of the call before. There are no calls during a silence.
    fn play(&mut self, samples: &[Sample]);

    /// The oldest thing that the player has done since the last call.
    fn take_event(&mut self) -> Option<Event>;

    /// Comes last. The process may end as soon as it returns.
    fn close(&mut self);
}

/// What the console shows.
#[derive(Clone, Debug)]
pub struct View {
    /// Both screens as a screenshot has them: [`HEIGHT`] rows of [`WIDTH`] pixels.
    pub pixels: Vec<Colour>,
    /// What the player is dealing with.
    pub scene: Scene,
}

/// What the player is dealing with. The model draws only the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scene {
    /// The program is in front.
    Program,
    /// The HOME Menu is.
    Menu,
    /// The system's keyboard is.
    Keyboard(Prompt),
    /// The console sleeps.
    Sleep,
}

/// What the system's keyboard shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prompt {
    /// What it asks for.
    pub hint: String,
    /// The text that it starts with.
    pub text: String,
    /// The longest text, in units of UTF-16.
    pub limit: u16,
    /// Whether it has only digits.
    pub is_number_pad: bool,
    /// Whether it hides the text.
    pub is_password: bool,
}

impl Prompt {
    /// What is left of `typed`, as a keyboard ignores the keys that it does not allow.
    pub fn admit(&self, typed: &str) -> String {
        let has_key =
            |key: &char| !key.is_control() && (!self.is_number_pad || key.is_ascii_digit());
        let mut units = 0;
        let fits = |key: &char| {
            units += key.len_utf16();
            units <= self.limit.into()
        };
        typed.chars().filter(has_key).take_while(fits).collect()
    }
}

/// A button. Its number is its bit in a sample of the pad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the names are those on the console")]
pub enum Button {
    A = 0,
    B = 1,
    Select = 2,
    Start = 3,
    Right = 4,
    Left = 5,
    Up = 6,
    Down = 7,
    R = 8,
    L = 9,
    X = 10,
    Y = 11,
    Zl = 14,
    Zr = 15,
}

/// Something that the player does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// Holds a button down.
    Hold(Button),
    /// Lets a button go.
    Release(Button),
    /// Moves the circle pad to this X and Y. Up is positive.
    Circle([i16; 2]),
    /// Moves the C-stick likewise.
    CStick([i16; 2]),
    /// Puts the stylus on this pixel of the bottom screen, or moves it there.
    Touch([u16; 2]),
    /// Lifts the stylus.
    Lift,
    /// Presses HOME.
    Home,
    /// Presses POWER.
    Power,
    /// Shuts the lid, or with `false` opens it.
    LidShut(bool),
    /// Turns Wi-Fi off, or with `false` on.
    WifiOff(bool),
    /// Pulls the card, or with `false` puts it back.
    CardOut(bool),
    /// Replaces the keyboard's text, and confirms it.
    Type(String),
    /// Cancels the keyboard.
    Cancel,
    /// Saves the screens in the current folder.
    Screenshot,
    /// Ends the program in order, whatever state the console is in.
    Close,
}
