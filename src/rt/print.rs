//! `println!`.

use core::fmt::{self, Write};

use crate::horizon::svc;

/// Prints a line to the debug output, which a desktop run, an emulator or a debugger shows.
///
/// Any thread may call it. Each line is one kernel call, so lines of different threads do not
/// mix. A line of more than 256 bytes is broken.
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
    let mut line = Line(heapless::String::new());
    // What a failing `Display` wrote is still worth showing.
    let _ = line.write_fmt(text);
    line.end();
}

struct Line(heapless::String<256>);

impl Line {
    fn end(&mut self) {
        // To a debugger, a length of 0 is a request.
        svc::output_debug_string(if self.0.is_empty() { " " } else { &self.0 });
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
