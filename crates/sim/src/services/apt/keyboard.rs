//! The system's keyboard, which is a library applet, and what the person does with it.

use std::collections::VecDeque;

use super::life::Phase;
use super::protocol::WakeUp;
use crate::front_end::Prompt;
use crate::kernel::blocks::Block;
use crate::kernel::objects::{Object, ObjectId};
use crate::machine::{Access, Machine, PAGE_SIZE};
use crate::result::stop_run;
use crate::services::System;
use crate::services::faults::Fault;
use crate::stop::warn;
use crate::time::Ticks;

pub(super) const SETTINGS_SIZE: u32 = 0x400;

/// No source gives it.
const TIME_TO_REGISTER: Ticks = Ticks::from_micros(25_000);

const NUMBER_PAD: u32 = 2;
const NONE: u32 = u32::MAX;
const RESULT: usize = 0x138;
const TEXT_OFFSET: usize = 0x144;
const TEXT_LENGTH: usize = 0x148;

/// What the person does with a keyboard.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reply {
    /// Replaces the text, and confirms it.
    Type(String),
    /// Confirms the text as it is.
    Confirm,
    Cancel,
}

fn admit(prompt: &Prompt, typed: &str) -> String {
    let admitted = prompt.admit(typed);
    if admitted != typed {
        warn(&format!("of {typed:?}, the keyboard takes {admitted:?}"));
    }
    admitted
}

struct Shown {
    prompt: Prompt,
    settings: Vec<u8>,
    text_block: ObjectId,
    has_cancel_button: bool,
    allows_home: bool,
}

#[derive(Default)]
pub(crate) struct Keyboard {
    pub(super) registered_from: Option<Ticks>,
    /// Where the program puts its copy of the screens.
    pub(super) backdrop: Option<(ObjectId, u32)>,
    shown: Option<Shown>,
    /// These wait for a keyboard.
    pub replies: VecDeque<Reply>,
    /// The settings, as they go back with the wake-up.
    pub(super) returned: Vec<u8>,
}

impl Keyboard {
    pub fn prompt(&self) -> Option<&Prompt> {
        self.shown.as_ref().map(|shown| &shown.prompt)
    }

    pub(super) fn allows_home(&self) -> bool {
        self.shown.as_ref().is_some_and(|shown| shown.allows_home)
    }

    pub(super) fn prepare(&mut self, now: Ticks) {
        self.registered_from = Some(now + TIME_TO_REGISTER);
    }

    pub(super) fn is_registered(&self, now: Ticks) -> bool {
        self.registered_from.is_some_and(|moment| moment <= now)
    }
}

fn word(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(*bytes[offset..].first_chunk().expect("within the settings"))
}

fn terminated_text(bytes: &[u8], what: &str) -> Result<String, String> {
    let units = bytes.as_chunks().0.iter().copied();
    let units: Vec<u16> = units.map(u16::from_le_bytes).collect();
    let length = units.iter().position(|&unit| unit == 0);
    let text = length.and_then(|length| String::from_utf16(&units[..length]).ok());
    text.ok_or_else(|| format!("the keyboard's {what} is too long, or is not UTF-16"))
}

impl<M: Machine> System<M> {
    /// The keyboard makes the block in which it wants the screens.
    pub(super) fn make_backdrop(&mut self, record: &[u8]) -> Result<(), String> {
        if !self.world.apt.keyboard.is_registered(self.now) {
            stop_run!("a parameter was sent to the keyboard before it was registered");
        }
        let size = word(record, 0).next_multiple_of(PAGE_SIZE);
        let block = Object::Block(Block::of_another_heap(size));
        self.world.apt.keyboard.backdrop = Some((self.objects.insert(block, None), size));
        Ok(())
    }

    /// The program's copy of the screens, while the keyboard shows it.
    pub(in crate::services) fn keyboard_backdrop(&self) -> Option<Vec<u8>> {
        let keyboard = &self.world.apt.keyboard;
        let (block, size) = keyboard.backdrop.filter(|_| keyboard.shown.is_some())?;
        self.read_block(block, 0, size).ok()
    }

    pub(super) fn show_keyboard(
        &mut self,
        settings: &[u8],
        block: Option<ObjectId>,
    ) -> Result<(), String> {
        let field = |offset| word(settings, offset);
        let (limit, size) = (field(0x20) as u16, field(0x130));
        let unused = [0x124, 0x128, 0x12C, 0x13C, 0x140, TEXT_OFFSET];
        if field(0x134) != 5 || settings[RESULT] != 0xFF || unused.map(field) != [NONE; 6] {
            stop_run!("the keyboard's settings need version 5, and -1 for the result and offsets");
        }
        if field(0x00) > 3 || field(0x04) > 1 || field(0x08) != 0 || settings[0x11C] != 1 {
            stop_run!("only a keyboard that takes any text, with OK and Cancel or OK, is modelled");
        }
        let is_text_block = |&id: &ObjectId| match self.objects.get(id) {
            Object::Block(Block::Lent(loan)) => {
                loan.is_heap && loan.pages.size == size && loan.others_access == Some(Access::Write)
            }
            _ => false,
        };
        let text_bytes = 2 * (u32::from(limit) + 1);
        let Some(block) = block.filter(is_text_block).filter(|_| text_bytes <= size) else {
            stop_run!("the keyboard needs a writable block of heap, of the size that it is told");
        };
        let text = match (field(0x120), self.read_block(block, 0, text_bytes)) {
            (NONE, _) => String::new(),
            (0, Ok(bytes)) => terminated_text(&bytes, "first text")?,
            _ => stop_run!("the offset of the keyboard's first text must be 0 or -1"),
        };
        let keyboard = &mut self.world.apt.keyboard;
        let is_attended = self.world.agenda.has_reply() || self.world.audience.is_present();
        if keyboard.replies.is_empty() && !is_attended {
            warn("the keyboard is up. A script answers it with `type TEXT`, `confirm` or `cancel`");
        }
        keyboard.shown = Some(Shown {
            prompt: Prompt {
                hint: terminated_text(&settings[0x90..][..130], "hint")?,
                text,
                limit,
                is_number_pad: field(0x00) == NUMBER_PAD,
                is_password: field(0x0C) != 0,
            },
            settings: settings.to_vec(),
            text_block: self.objects.retain(block),
            has_cancel_button: field(0x04) == 1,
            allows_home: settings[0x115] != 0,
        });
        Ok(())
    }

    /// Has the person answer a keyboard that is up, and tells whether they did.
    pub(super) fn answer_keyboard(&mut self) -> bool {
        let keyboard = &mut self.world.apt.keyboard;
        let Some(shown) = &mut keyboard.shown else {
            return false;
        };
        let (text, result) = match keyboard.replies.pop_front() {
            None => return false,
            Some(Reply::Type(typed)) => (admit(&shown.prompt, &typed), 2),
            Some(Reply::Confirm) => (shown.prompt.text.clone(), 2),
            Some(Reply::Cancel) => (String::new(), 1),
        };
        // The text is not terminated, and the bytes above the result stay as they were sent.
        let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let length = match self.world.faults.has(Fault::KeyboardOverruns) {
            true => u16::MAX,
            false => bytes.len() as u16 / 2,
        };
        shown.settings[RESULT] = if shown.has_cancel_button { result } else { 0 };
        shown.settings[TEXT_OFFSET..][..4].fill(0);
        shown.settings[TEXT_LENGTH..][..2].copy_from_slice(&length.to_le_bytes());
        let block = shown.text_block;
        let written = self.write_block(block, 0, &bytes);
        written.expect("the block was found to hold the longest text");
        self.wake_program(WakeUp::AppletEnded);
        true
    }

    /// Brings the program back from the menu or from the keyboard.
    pub(super) fn wake_program(&mut self, wake_up: WakeUp) {
        let apt = &mut self.world.apt;
        if apt.life.phase == Phase::InKeyboard {
            let keyboard = &mut apt.keyboard;
            let shown = keyboard.shown.take().expect("a keyboard is up");
            self.objects.release(shown.text_block);
            if let Some((backdrop, _)) = keyboard.backdrop.take() {
                self.objects.release(backdrop);
            }
            keyboard.registered_from = None;
            keyboard.returned = shown.settings;
        }
        apt.life.wake_up(wake_up);
    }
}
