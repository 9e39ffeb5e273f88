//! `println!`.

use core::fmt::{self, Write};
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use crate::horizon::svc;

pub(crate) const LINE_BYTES: usize = 256;

/// Gets each line too, once the life cycle has started.
pub(crate) type Mirror = fn(&str, Tone);

static MIRROR: AtomicPtr<Mirror> = AtomicPtr::new(ptr::null_mut());

pub(crate) fn set_mirror(mirror: &'static Mirror) {
    MIRROR.store(ptr::from_ref(mirror).cast_mut(), Relaxed);
}

/// How a line stands out on the screen.
#[derive(Clone, Copy)]
pub(crate) enum Tone {
    Plain,
    Warning,
    Error,
}

/// Prints a line to the debug output, which a desktop run, an emulator or a debugger shows.
///
/// Under [`main!`](crate::main) it also goes to the text console on [a screen](crate::screen), and
/// to the computer that sent the program. The thread blocks meanwhile, and needs 3 KiB of stack.
///
/// Any thread may call it. Lines of different threads do not mix. A line of more than 256 bytes
/// is broken.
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
    let mut line = Line(heapless::String::new(), tone);
    // What a failing `Display` wrote is still worth showing.
    let _ = line.write_fmt(text);
    line.end();
}

struct Line(heapless::String<LINE_BYTES>, Tone);

impl Line {
    #[inline(never)]
    fn end(&mut self) {
        // To a debugger, a length of 0 is a request.
        svc::output_debug_string(if self.0.is_empty() { " " } else { &self.0 });
        // SAFETY: it is null or came from a `&'static Mirror`.
        if let Some(mirror) = unsafe { MIRROR.load(Relaxed).as_ref() } {
            mirror(&self.0, self.1);
        }
        self.0.clear();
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
        while self.0.push(character).is_err() {
            self.end();
        }
        Ok(())
    }
}
