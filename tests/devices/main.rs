//! The screens, the buttons, the sound, the keyboard and the system.
#![no_std]

mod clips;
mod drawing;
mod extra_controls;
mod input;
mod keyboard;
mod listening;
mod screen;
mod sound_life;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod system;
mod system_font;
#[path = "../support/text.rs"]
mod text;
mod text_console;
