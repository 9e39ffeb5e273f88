//! What the person who holds the console does, and when.

mod parse;
mod steps;

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::services::{Gesture, Input};
use crate::time::Ticks;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Input(Input),
    Gesture(Gesture),
    ShutLid,
    OpenLid,
    /// Follows the opening of the lid.
    RestoreWifi,
    Screenshot(PathBuf),
}

/// The actions to come, the earliest first.
#[derive(Debug, Default)]
pub(crate) struct Agenda(VecDeque<(Ticks, Action)>);

impl Agenda {
    pub fn new(config: &Config) -> Result<Self, String> {
        let mut agenda = Self::default();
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

    /// Actions at the same moment keep the order in which they were added.
    pub fn add(&mut self, at: Ticks, action: Action) {
        let place = self.0.partition_point(|(other, _)| *other <= at);
        self.0.insert(place, (at, action));
    }

    pub fn cancel(&mut self, action: &Action) {
        self.0.retain(|(_, other)| other != action);
    }

    pub fn next_moment(&self) -> Option<Ticks> {
        self.0.front().map(|(at, _)| *at)
    }

    pub fn moment_of(&self, action: &Action) -> Option<Ticks> {
        let found = self.0.iter().find(|(_, other)| other == action);
        found.map(|(at, _)| *at)
    }

    pub fn take_due(&mut self, now: Ticks) -> Option<Action> {
        let due = self.0.pop_front_if(|(at, _)| *at <= now);
        due.map(|(_, action)| action)
    }

    /// Lets `span` pass for the person and not for the console.
    pub fn skip(&mut self, span: Ticks) {
        for (at, _) in &mut self.0 {
            *at = *at - span;
        }
    }

    pub fn screenshots(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter_map(|(_, action)| match action {
            Action::Screenshot(file) => Some(file.as_path()),
            _ => None,
        })
    }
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
