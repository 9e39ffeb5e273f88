//! What the keyboard applet is given, and what it gives back.

use core::ops::Range;

use super::Keyboard;
use crate::app::library_applet::{Ending, Visit};
use crate::app::{Applet, State};
use crate::devices::screen;
use crate::horizon::memory::{self, Access, Pages};
use crate::{Error, ErrorKind, Result};

const APPLET: u32 = 0x401;
const SETTINGS_BYTES: usize = 0x400;
/// With the terminator.
const HINT_BYTES: usize = 2 * 65;

/// The offsets of the settings.
mod at {
    pub(super) const KIND: usize = 0x00;
    pub(super) const BUTTONS_LESS_ONE: usize = 0x04;
    pub(super) const PASSWORD: usize = 0x0C;
    pub(super) const LIMIT: usize = 0x20;
    pub(super) const HINT: usize = 0x90;
    pub(super) const PREDICTS: usize = 0x112;
    pub(super) const ALLOWS_HOME: usize = 0x115;
    pub(super) const ALLOWS_POWER: usize = 0x117;
    pub(super) const RIGHT_BUTTON_SUBMITS: usize = 0x11C;
    /// The offsets of a dictionary and of two kinds of saved data.
    pub(super) const EXTRAS: core::ops::Range<usize> = 0x124..0x130;
    pub(super) const MEMORY_SIZE: usize = 0x130;
    pub(super) const VERSION: usize = 0x134;
    pub(super) const RESULT: usize = 0x138;
    pub(super) const TEXT_OFFSET: usize = 0x144;
    pub(super) const TEXT_LENGTH: usize = 0x148;
}

pub(super) struct Request {
    hint: [u8; HINT_BYTES],
    limit: u16,
    is_number_pad: bool,
    is_password: bool,
    /// The initial text, which is kept apart so that the keyboard can be shown again.
    initial_text: TextMemory,
}

pub(super) enum Outcome {
    Confirmed(Answer),
    Cancelled,
    Interrupted,
}

pub(super) struct Answer {
    memory: TextMemory,
    text: Range<usize>,
}

impl Answer {
    pub(super) fn units(&self) -> impl Iterator<Item = u16> {
        let (pairs, _) = self.memory.bytes()[self.text.clone()].as_chunks();
        pairs.iter().copied().map(u16::from_le_bytes)
    }
}

impl Request {
    pub(super) fn new(keyboard: Keyboard<'_>, limit: u16) -> Result<Self> {
        let mut request = Self {
            hint: [0; _],
            limit,
            is_number_pad: keyboard.is_number_pad,
            is_password: keyboard.is_password,
            initial_text: TextMemory::new(limit)?,
        };
        let too_long = "the keyboard's hint has more than 64 characters";
        encode(keyboard.hint, &mut request.hint, too_long)?;
        let field = &mut request.initial_text.bytes_mut()[..TextMemory::needed(limit)];
        let too_long = "the keyboard's initial text is longer than its limit";
        encode(keyboard.initial_text, field, too_long)?;
        Ok(request)
    }

    /// Blocks the life cycle's thread while the keyboard is up.
    pub(super) fn show(&self, applet: &mut Applet) -> Result<Outcome> {
        let mut memory = TextMemory::new(self.limit)?;
        (memory.bytes_mut()).copy_from_slice(self.initial_text.bytes());
        let mut settings = self.settings(applet.allows_home());
        // SAFETY: the pages are not used again until the applet has ended and the block is closed.
        let block =
            unsafe { memory::share(memory.0.as_ptr(), Access::ReadWrite, Access::ReadWrite) }?;
        let ending = applet.visit_library_applet(Visit {
            applet: APPLET,
            state: State::InKeyboard,
            settings: &mut settings,
            memory: &block,
            capture: screen::capture,
        });
        drop(block);
        match ending? {
            Ending::WithResult => self.outcome(&settings, memory),
            Ending::Interrupted => Ok(Outcome::Interrupted),
        }
    }

    fn settings(&self, allows_home: bool) -> [u8; SETTINGS_BYTES] {
        const NUMBER_PAD: u8 = 2;
        const HIDE_AFTER_A_SECOND: u8 = 2;
        let mut settings = [0; _];
        let mut set =
            |offset, bytes: &[u8]| settings[offset..][..bytes.len()].copy_from_slice(bytes);
        let size = self.initial_text.bytes().len() as u32;
        set(at::LIMIT, &self.limit.to_le_bytes());
        set(at::HINT, &self.hint);
        set(at::MEMORY_SIZE, &size.to_le_bytes());
        settings[at::KIND] = NUMBER_PAD * u8::from(self.is_number_pad);
        settings[at::BUTTONS_LESS_ONE] = 1;
        settings[at::PASSWORD] = HIDE_AFTER_A_SECOND * u8::from(self.is_password);
        // Kanji cannot be typed without it.
        settings[at::PREDICTS] = u8::from(!self.is_number_pad && !self.is_password);
        settings[at::ALLOWS_HOME] = allows_home.into();
        settings[at::ALLOWS_POWER] = 1;
        settings[at::RIGHT_BUTTON_SUBMITS] = 1;
        settings[at::VERSION] = 5;
        settings[at::EXTRAS].fill(0xFF);
        settings[at::RESULT..at::TEXT_LENGTH].fill(0xFF);
        settings
    }

    fn outcome(&self, settings: &[u8; SETTINGS_BYTES], memory: TextMemory) -> Result<Outcome> {
        const RIGHT_BUTTON: i8 = 2;
        const HOME: i8 = 10;
        const POWER: i8 = 12;
        match settings[at::RESULT].cast_signed() {
            RIGHT_BUTTON => {}
            HOME | POWER => return Ok(Outcome::Interrupted),
            -1.. => return Ok(Outcome::Cancelled),
            _ => {
                let message = "the keyboard refused its settings, or ran out of memory";
                return Err(Error::new(ErrorKind::Other, message));
            }
        }
        let field = |offset: usize| core::array::from_fn(|index| settings[offset + index]);
        let start = u32::from_le_bytes(field(at::TEXT_OFFSET)) as usize;
        let units = u32::from_le_bytes(field(at::TEXT_LENGTH)) as u16;
        let text = start..start.saturating_add(2 * usize::from(units));
        if units > self.limit || text.end > memory.bytes().len() {
            let message = "the keyboard gave a text that lies outside its memory";
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
        Ok(Outcome::Confirmed(Answer { memory, text }))
    }
}

/// Writes `text` as UTF-16 over the zeros of `field`, and leaves a terminator.
fn encode(text: &str, field: &mut [u8], too_long: &'static str) -> Result<()> {
    let (places, _) = field.as_chunks_mut();
    if text.encode_utf16().count() >= places.len() {
        return Err(Error::new(ErrorKind::InvalidInput, too_long));
    }
    if text.contains('\0') {
        let message = "the keyboard cannot show a text that holds U+0000";
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    for (place, unit) in places.iter_mut().zip(text.encode_utf16()) {
        *place = unit.to_le_bytes();
    }
    Ok(())
}

/// Pages of heap, as the applet needs.
struct TextMemory(Pages);

impl TextMemory {
    fn needed(limit: u16) -> usize {
        2 * (usize::from(limit) + 1)
    }

    fn new(limit: u16) -> Result<Self> {
        let mut memory = Self(Pages::heap(Self::needed(limit))?);
        memory.bytes_mut().fill(0);
        Ok(memory)
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: the pages are this value's, and are lent only within `Request::show`.
        unsafe { &*self.0.as_ptr() }
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above.
        unsafe { &mut *self.0.as_ptr() }
    }
}

/// It may have held a password.
impl Drop for TextMemory {
    fn drop(&mut self) {
        self.bytes_mut().fill(0);
    }
}
