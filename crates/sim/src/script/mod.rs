//! Turns the input script and the screenshot options into an agenda, and a played run into a script.

mod parse;
mod recording;
mod setting;
mod steps;

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use crate::config::{Config, Reach};
use crate::services::{Action, Agenda, RecordingStart, host_random_bytes, local_time_of};
use crate::stop::warn;

/// A run's choices, once its input script has been read.
pub struct Plan {
    /// With the script's own settings applied.
    pub config: Config,
    pub(crate) agenda: Agenda,
    /// The text of the script's steps.
    steps: Vec<String>,
}

impl Plan {
    /// Reads the script of `config`.
    ///
    /// # Errors
    ///
    /// A message that names the line or the option that is unusable.
    pub fn new(mut config: Config) -> Result<Self, String> {
        let text = config.input.as_deref().map(script_text).transpose()?;
        let lines = steps::steps(text.as_deref().unwrap_or_default());
        if text.is_some() && lines.is_empty() {
            warn("the input has no steps. If it is the name of a file, there is no such file");
        }
        let (settings, steps): (Vec<_>, Vec<_>) =
            (lines.into_iter()).partition(|(_, text)| setting::is_setting(text));
        for (line, text) in settings {
            setting::apply(&text, &mut config)
                .map_err(|problem| format!("input line {line}, '{text:.60}': {problem}"))?;
        }

        let mut agenda = Agenda::default();
        for (at, action) in parse::actions(&steps)? {
            agenda.add(at, action);
        }
        let file = config.screenshot.as_deref().map(parse::picture_file);
        match (file.transpose()?, &config.screenshot_at) {
            (Some(file), Some(time)) => agenda.add(parse::time(time)?, Action::Screenshot(file)),
            (None, Some(_)) => return Err("the screenshot has a time but no file".to_owned()),
            (_, None) => {}
        }
        Ok(Self {
            config,
            agenda,
            steps: steps.into_iter().map(|(_, text)| text).collect(),
        })
    }

    /// Fixes what the host would otherwise decide during the run, and notes how it starts.
    pub(crate) fn prepare_recording(&mut self) -> Result<Option<RecordingStart>, String> {
        let config = &mut self.config;
        let Some(file) = config.record.clone() else {
            return Ok(None);
        };
        if config.follows_host {
            config.clock.get_or_insert(local_time_of(SystemTime::now()));
        }
        // Keys that protect traffic on a real network must not follow from a number in a file.
        if config.follows_host && config.reach != Reach::Host {
            let mut seed = [0; 8];
            host_random_bytes(&mut seed)?;
            config.random_seed.get_or_insert(u64::from_le_bytes(seed));
        }
        let mut lines = setting::describe(config);
        match config.card.contents() {
            Ok(entries) => lines.extend(setting::describe_card(&entries)),
            Err(error) => warn(&format!(
                "the recording leaves the card out, so a replay needs it as it is now: {error}"
            )),
        }
        lines.append(&mut self.steps);
        Ok(Some(Box::new(move || recording::begin(&file, &lines))))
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
