//! What each key of the computer does.

use leveret_sim::front_end::Button;
use miniquad::KeyCode;

/// What F1 shows.
pub const LIST: [(&str, &str); 15] = [
    ("A B X Y L R", "The buttons of those names"),
    ("1 2", "ZL and ZR"),
    ("Enter", "START"),
    ("Backspace", "SELECT"),
    ("Arrows", "The D-pad"),
    ("E S D F", "The circle pad: up, left, down, right"),
    ("U H J K", "The C-stick: up, left, down, right"),
    ("Mouse", "The stylus"),
    ("F1", "Shows or hides this list"),
    ("F2", "HOME"),
    ("F3", "POWER"),
    ("F4", "Shuts or opens the lid"),
    ("F5", "Turns Wi-Fi off or on"),
    ("F6", "Pulls the card, or puts it back"),
    ("F12", "Saves a screenshot"),
];

/// Up, left, down and right.
pub type StickKeys = [KeyCode; 4];

pub const CIRCLE_PAD: StickKeys = [KeyCode::E, KeyCode::S, KeyCode::D, KeyCode::F];
pub const C_STICK: StickKeys = [KeyCode::U, KeyCode::H, KeyCode::J, KeyCode::K];

/// A key that does the same whatever is in front.
#[derive(Clone, Copy)]
pub enum Command {
    List,
    Home,
    Power,
    Lid,
    Wifi,
    Card,
    Screenshot,
}

pub fn command(key: KeyCode) -> Option<Command> {
    Some(match key {
        KeyCode::F1 => Command::List,
        KeyCode::F2 => Command::Home,
        KeyCode::F3 => Command::Power,
        KeyCode::F4 => Command::Lid,
        KeyCode::F5 => Command::Wifi,
        KeyCode::F6 => Command::Card,
        KeyCode::F12 => Command::Screenshot,
        _ => return None,
    })
}

pub fn button(key: KeyCode) -> Option<Button> {
    Some(match key {
        KeyCode::A => Button::A,
        KeyCode::B => Button::B,
        KeyCode::X => Button::X,
        KeyCode::Y => Button::Y,
        KeyCode::L => Button::L,
        KeyCode::R => Button::R,
        KeyCode::Key1 => Button::Zl,
        KeyCode::Key2 => Button::Zr,
        KeyCode::Enter | KeyCode::KpEnter => Button::Start,
        KeyCode::Backspace => Button::Select,
        KeyCode::Up => Button::Up,
        KeyCode::Down => Button::Down,
        KeyCode::Left => Button::Left,
        KeyCode::Right => Button::Right,
        _ => return None,
    })
}
