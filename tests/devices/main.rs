//! The screens and the buttons.
#![no_std]

mod drawing;
mod input;
mod screen;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/text.rs"]
mod text;
mod text_console;
