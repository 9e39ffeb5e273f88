//! The screens, the buttons, the sound and the keyboard.
#![no_std]

mod clips;
mod drawing;
mod input;
mod keyboard;
mod listening;
mod screen;
mod sound_life;
mod streams;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/text.rs"]
mod text;
mod text_console;
