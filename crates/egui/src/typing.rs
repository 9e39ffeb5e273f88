//! Fills the text field that has the focus from the system's keyboard.

use egui::epaint::text::PASSWORD_REPLACEMENT_CHAR;
use egui::{Context, Event, Key, Memory, Modifiers, PlatformOutput, WidgetType};
use leveret::Result;
use leveret::keyboard::Keyboard;

use crate::panel::Panel;

/// Both are counted in UTF-16.
const MOST_TEXT: usize = 1024;
const MOST_HINT: usize = 64;

#[derive(Default)]
pub(crate) enum Typing {
    #[default]
    Idle,
    /// A field has the focus.
    Wanted(Field),
    /// The next frame has the answer, after which the field loses the focus.
    Answered,
}

/// What egui has told of a field.
#[derive(Default)]
pub(crate) struct Field {
    text: Option<String>,
    hint: String,
}

impl Typing {
    pub(crate) fn observe(&mut self, output: &PlatformOutput, context: &Context) {
        *self = match std::mem::take(self) {
            Self::Answered => {
                context.memory_mut(Memory::stop_text_input);
                context.request_repaint();
                Self::Idle
            }
            _ if output.ime.is_none() => Self::Idle,
            Self::Idle => Self::Wanted(Field::default().updated(output)),
            Self::Wanted(field) => Self::Wanted(field.updated(output)),
        };
    }

    /// Blocks while the keyboard is up.
    pub(crate) fn ask_if_wanted(&mut self, panel: &mut Panel) -> Result<()> {
        if let Self::Wanted(field) = self {
            let events = field.ask();
            *self = Self::Answered;
            crate::request_repaint();
            panel.events.extend(events?);
        }
        Ok(())
    }
}

impl Field {
    fn updated(mut self, output: &PlatformOutput) -> Self {
        for widget in output.events.iter().map(|event| event.widget_info()) {
            if widget.typ == WidgetType::TextEdit {
                self.text = widget.current_text_value.clone().or(self.text);
                self.hint = widget.hint_text.clone().unwrap_or(self.hint);
            }
        }
        self
    }

    fn ask(&self) -> Result<Vec<Event>> {
        // A text that the keyboard cannot hold is added to, and not replaced.
        let text = self.text.as_deref().filter(|text| fits(text, MOST_TEXT));
        let mut keyboard = Keyboard::new();
        if fits(&self.hint, MOST_HINT) {
            keyboard = keyboard.hint(&self.hint);
        }
        keyboard = match text.unwrap_or_default() {
            text if is_masked(text) => keyboard.password(),
            text => keyboard.initial_text(text),
        };
        let Some(answer) = keyboard.blocking_read::<MOST_TEXT>()? else {
            return Ok(Vec::new());
        };
        let mut events = Vec::new();
        if text.is_some() {
            events.extend(stroke(Key::A, Modifiers::COMMAND));
            events.extend(stroke(Key::Backspace, Modifiers::NONE));
        }
        events.push(Event::Paste(String::from(&*answer)));
        Ok(events)
    }
}

fn fits(text: &str, most: usize) -> bool {
    text.encode_utf16().count() <= most && !text.contains('\0')
}

fn is_masked(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|character| character == PASSWORD_REPLACEMENT_CHAR)
}

fn stroke(key: Key, modifiers: Modifiers) -> [Event; 2] {
    [true, false].map(|pressed| Event::Key {
        key,
        physical_key: None,
        pressed,
        repeat: false,
        modifiers,
    })
}
