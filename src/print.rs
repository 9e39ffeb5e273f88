//! `println!`.
//!
//! Text is formatted with no lock held, and leaves in pieces. Most lines are one piece.

use core::fmt::{self, Display, Write};
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use crate::horizon::{notes, svc};

pub(crate) const PIECE_BYTES: usize = 256;

/// Gets each piece too, with the id of its line. The last piece of a line ends in `\n`.
pub(crate) type Mirror = fn(&str, Tone, u32);

static MIRROR: AtomicPtr<Mirror> = AtomicPtr::new(ptr::null_mut());

pub(crate) fn set_mirror(mirror: &'static Mirror) {
    MIRROR.store(ptr::from_ref(mirror).cast_mut(), Relaxed);
}

#[cfg(leveret_test)]
static TAP: AtomicPtr<fn(&str)> = AtomicPtr::new(ptr::null_mut());

/// Has `tap` called with each piece, so that a test can read them where there is no model.
#[cfg(leveret_test)]
pub fn set_print_tap(tap: &'static fn(&str)) {
    TAP.store(ptr::from_ref(tap).cast_mut(), Relaxed);
}

/// How a line stands out on the screen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Warning,
    Error,
    /// For a tool to read, so it is not drawn.
    OffScreen,
}

/// Prints a line to the debug output, which a desktop run, an emulator or a debugger shows.
///
/// Under [`main!`](crate::main) it also goes to the text console on [a screen](crate::screen), and
/// to the computer that sent the program. The thread blocks meanwhile, and needs 3 KiB of stack.
///
/// Any thread may call it. A line may have any length, and lines of different threads do not mix.
#[macro_export]
macro_rules! println {
    () => {
        $crate::println!("")
    };
    ($($format:tt)+) => {
        $crate::__private::print_line(::core::format_args!($($format)+))
    };
}

/// Prints `text` and ends the line.
pub fn print_line(text: fmt::Arguments<'_>) {
    print_in(Tone::Plain, text);
}

pub(crate) fn print_in(tone: Tone, text: fmt::Arguments<'_>) {
    let mut line = Line::new(tone);
    // What a failing `Display` wrote is still worth showing.
    let _ = line.write_fmt(text);
    line.end();
}

/// Prints an error that nobody is left to handle.
pub(crate) fn print_error(error: &dyn Display) {
    print_in(Tone::Error, format_args!("error: {error}"));
}

/// A line that is being printed. Its address names it, so it stays in place until its `end`.
pub(crate) struct Line {
    /// With room for a line end.
    piece: heapless::String<{ PIECE_BYTES + 1 }>,
    tone: Tone,
}

impl Line {
    pub(crate) fn new(tone: Tone) -> Self {
        let piece = heapless::String::new();
        Self { piece, tone }
    }

    pub(crate) fn end(&mut self) {
        let _ = self.piece.push('\n');
        self.send();
    }

    #[inline(never)]
    fn send(&mut self) {
        let id = ptr::from_ref(self).addr() as u32;
        match self.piece.strip_suffix('\n') {
            // To a debugger, a length of 0 is a request.
            Some("") => svc::output_debug_string(" ", id, false),
            Some(text) => svc::output_debug_string(text, id, false),
            None => svc::output_debug_string(&self.piece, id, true),
        }
        // SAFETY: it is null or came from a `&'static Mirror`.
        if let Some(mirror) = unsafe { MIRROR.load(Relaxed).as_ref() } {
            notes::dispatch!(Print);
            mirror(&self.piece, self.tone, id);
        }
        #[cfg(leveret_test)]
        // SAFETY: it is null or came from a `&'static fn(&str)`.
        if let Some(tap) = unsafe { TAP.load(Relaxed).as_ref() } {
            tap(&self.piece);
        }
        self.piece.clear();
    }
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars()
            .try_for_each(|character| self.write_char(character))
    }

    fn write_char(&mut self, character: char) -> fmt::Result {
        if character == '\n' {
            self.end();
            return Ok(());
        }
        if self.piece.len() + character.len_utf8() > PIECE_BYTES {
            self.send();
        }
        self.piece.write_char(character)
    }
}
