//! Turns the input script and the screenshot options into an agenda.

mod parse;
mod steps;

use std::fs;
use std::path::Path;

use crate::config::Config;
use crate::services::{Action, Agenda};

pub(crate) fn agenda(config: &Config) -> Result<Agenda, String> {
    let mut agenda = Agenda::default();
    if let Some(input) = &config.input {
        for (at, action) in parse::script(&script_text(input)?)? {
            agenda.add(at, action);
        }
    }
    let file = config.screenshot.as_deref().map(parse::picture_file);
    match (file.transpose()?, &config.screenshot_at) {
        (Some(file), Some(time)) => agenda.add(parse::time(time)?, Action::Screenshot(file)),
        (None, Some(_)) => return Err("the screenshot has a time but no file".to_owned()),
        (_, None) => {}
    }
    Ok(agenda)
}

fn script_text(input: &str) -> Result<String, String> {
    // Every step has a space in it.
    if !Path::new(input).is_file() && input.contains(char::is_whitespace) {
        return Ok(input.to_owned());
    }
    fs::read_to_string(input).map_err(|error| {
        format!("the input is neither steps, as in '1s press A', nor a file: {input}: {error}")
    })
}
