//! The system's keyboard.
//!
//! ```
//! use leveret::keyboard::Keyboard;
//! use leveret::{Result, println};
//!
//! async fn app() -> Result<()> {
//!     match Keyboard::new().hint("Your name").read::<16>().await? {
//!         Some(name) => println!("hello, {name}"),
//!         None => println!("cancelled"),
//!     }
//!     Ok(())
//! }
//! # leveret::test::run(|| -> Result<()> {
//! #     leveret::test::Model::connect()?.act(leveret::test::Action::Type("Ada"));
//! #     leveret::test::with_life_cycle(app)
//! # });
//! ```
//!
//! The keyboard takes both screens and the buttons. Tasks, threads and sound run on meanwhile.

mod dialog;
mod request;
mod text;

use dialog::Dialog;
use request::Request;
pub use text::Text;

use crate::Result;
use crate::app::LifeCycle;
use crate::wait::blocking::block;

/// How the keyboard is to look. [`read`](Self::read) shows it.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Keyboard<'a> {
    hint: &'a str,
    initial_text: &'a str,
    is_number_pad: bool,
    is_password: bool,
}

impl<'a> Keyboard<'a> {
    /// A full keyboard with an empty field, and the buttons OK and Cancel.
    pub const fn new() -> Self {
        Self {
            hint: "",
            initial_text: "",
            is_number_pad: false,
            is_password: false,
        }
    }

    /// What the field shows while it is empty, of at most 64 characters.
    pub const fn hint(self, hint: &'a str) -> Self {
        Self { hint, ..self }
    }

    /// What the field holds at first.
    pub const fn initial_text(self, initial_text: &'a str) -> Self {
        Self {
            initial_text,
            ..self
        }
    }

    /// Shows only the digits from 0 to 9.
    pub const fn number_pad(self) -> Self {
        Self {
            is_number_pad: true,
            ..self
        }
    }

    /// Hides each character a second after it was typed.
    pub const fn password(self) -> Self {
        Self {
            is_password: true,
            ..self
        }
    }

    /// Shows the keyboard, and gives the text of at most `LIMIT` characters that the player
    /// confirms. It may be empty. A character beyond U+FFFF counts as two.
    ///
    /// It gives `None` if the player cancels, or the exit begins. After HOME, the keyboard is shown
    /// afresh when the player returns.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the hint or the initial text is too long
    /// or holds U+0000, [`InUse`](crate::ErrorKind::InUse) during another `read`, and
    /// [`Unsupported`](crate::ErrorKind::Unsupported) where [`LifeCycle::get`] fails.
    ///
    /// # Cancellation
    ///
    /// A keyboard that is not up yet is not shown. One that is up cannot be withdrawn, so it stays
    /// until the player closes it, and its text is thrown away. The next `read`, or the exit, waits
    /// for that.
    pub async fn read<const LIMIT: usize>(self) -> Result<Option<Text<LIMIT>>> {
        const {
            assert!(
                matches!(LIMIT, 1..=65_000),
                "the keyboard's limit must be from 1 to 65000"
            );
        }
        LifeCycle::get()?;
        let dialog = Dialog::open(Request::new(self, LIMIT as u16)?)?;
        let answer = dialog.answer().await?;
        Ok(answer.map(|answer| Text::from_utf16(answer.units())))
    }

    /// Blocks the thread over a [`read`](Self::read). Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_read<const LIMIT: usize>(self) -> Result<Option<Text<LIMIT>>> {
        block("Keyboard::blocking_read", self.read())
    }
}
