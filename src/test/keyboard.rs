//! Looking at the model's keyboard.

use super::Model;
use crate::commands;
use crate::horizon::ipc::MappedMut;

commands! {
    struct ReadKeyboard<'a> = 0x0313_0042 {
        size: u32,
        into: MappedMut<'a>,
    } -> (bool, u32, u32, u32, bool, bool);
}

/// What the keyboard shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt<'a> {
    /// Its hint.
    pub hint: &'a str,
    /// Its initial text.
    pub text: &'a str,
    /// The most characters that it takes.
    pub limit: usize,
    /// Whether it has only digits.
    pub is_number_pad: bool,
    /// Whether it hides what is typed.
    pub is_password: bool,
}

/// The keyboard.
impl Model {
    /// What the keyboard shows, if it is up. `buffer` must have room for its hint and its text.
    pub fn keyboard<'a>(&self, buffer: &'a mut [u8]) -> Option<Prompt<'a>> {
        let (is_up, hint, text, limit, is_number_pad, is_password) = self.call(ReadKeyboard {
            size: buffer.len() as u32,
            into: MappedMut(buffer),
        });
        let texts = str::from_utf8(&buffer[..(hint + text) as usize]);
        let (hint, text) = (texts.expect("the model gives UTF-8")).split_at(hint as usize);
        is_up.then_some(Prompt {
            hint,
            text,
            limit: limit as usize,
            is_number_pad,
            is_password,
        })
    }
}
