//! Writes what is played as a script.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::parse::{BITS, BUTTONS};
use super::steps::{LINE_ENDS, encode};
use crate::services::{Action, Gesture, Input, Recorder, Reply, Signal};
use crate::stop::warn;

const HEADING: &str = "# Played by hand. Give this file to LEVERET_INPUT or --input to replay it.";

/// Starts the file with `lines`. Each later step is written at once, so that no crash loses it.
pub(super) fn begin(path: &Path, lines: &[String]) -> Result<Recorder, String> {
    let name = path.display().to_string();
    let failure = move |error| format!("cannot record the input in {name}: {error}");
    let mut file = File::create(path).map_err(&failure)?;
    writeln!(file, "{HEADING}\n{}", lines.join("\n")).map_err(&failure)?;

    let mut file = Some(file);
    Ok(Box::new(move |millis, action| {
        let line = format!("{}.{:03}s {}\n", millis / 1000, millis % 1000, text(action));
        if let Some(Err(error)) = file.as_mut().map(|file| file.write_all(line.as_bytes())) {
            warn(&format!("{}. The recording ends here", failure(error)));
            file = None;
        }
    }))
}

fn text(action: &Action) -> String {
    match action {
        Action::Input(Input::Hold(bits)) => format!("hold {}", names(*bits)),
        Action::Input(Input::Release(bits)) => format!("release {}", names(*bits)),
        Action::Input(Input::Circle([x, y])) => format!("circle {x} {y}"),
        Action::Input(Input::CStick([x, y])) => format!("cstick {x} {y}"),
        Action::Input(Input::Touch([x, y])) => format!("touch {x} {y}"),
        Action::Input(Input::Lift) => "lift".into(),
        Action::Gesture(Gesture::Home) => "home".into(),
        Action::Gesture(Gesture::Power) => "power".into(),
        Action::Gesture(Gesture::Close) => "close".into(),
        Action::Gesture(Gesture::Send(Signal::Shutdown)) => "shutdown".into(),
        Action::ShutLid => "lid shut".into(),
        Action::OpenLid => "lid open".into(),
        Action::WifiOff(true) => "wifi off".into(),
        Action::WifiOff(false) => "wifi on".into(),
        Action::CardOut(true) => "card out".into(),
        Action::CardOut(false) => "card in".into(),
        Action::Reply(Reply::Cancel) => "cancel".into(),
        Action::Reply(Reply::Type(text)) if text.contains('"') || text.contains(LINE_ENDS) => {
            format!("type-encoded {}", encode(text))
        }
        Action::Reply(Reply::Type(text)) => format!("type \"{text}\""),
        // Beside the player's own picture, so that the two can be compared.
        Action::Snapshot(file) => {
            let file = file.with_extension("replay.png");
            format!("screenshot \"{}\"", file.display())
        }
        other => unreachable!("no player can do this: {other:?}"),
    }
}

fn names(bits: u32) -> String {
    let buttons = BUTTONS.iter().zip(BITS);
    let held = buttons.filter(|(_, bit)| bits >> bit & 1 == 1);
    let names: Vec<_> = held.map(|(name, _)| name.to_uppercase()).collect();
    names.join("+")
}

#[cfg(test)]
mod tests {
    use super::super::parse;
    use super::*;
    use crate::time::Ticks;

    #[test]
    fn each_action_is_read_back_at_its_very_tick() {
        let typed = |text: &str| Action::Reply(Reply::Type(text.to_owned()));
        let actions = [
            Action::Input(Input::Hold(0xC001)),
            Action::Input(Input::Release(8)),
            Action::Input(Input::Circle([-156, 110])),
            Action::Input(Input::CStick([0, -1])),
            Action::Input(Input::Touch([319, 239])),
            Action::Input(Input::Lift),
            Action::Gesture(Gesture::Home),
            Action::Gesture(Gesture::Power),
            Action::Gesture(Gesture::Close),
            Action::Gesture(Gesture::Send(Signal::Shutdown)),
            Action::ShutLid,
            Action::OpenLid,
            Action::WifiOff(true),
            Action::WifiOff(false),
            Action::CardOut(true),
            Action::CardOut(false),
            Action::Reply(Reply::Cancel),
            typed(""),
            typed(" Zoë; #1 %41 "),
            typed("\"a\"; #b %41\u{2028}"),
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut record = begin(file.path(), &[]).unwrap();
        let mut expected = Vec::new();
        // For a day, at steps that meet every count of milliseconds.
        for (millis, action) in (0..86_400_000).step_by(43_201).zip(actions.iter().cycle()) {
            record(millis, action);
            expected.push((Ticks::from_micros(millis * 1000), action.clone()));
        }
        let text = std::fs::read_to_string(file.path()).unwrap();
        assert_eq!(parse::script(&text).unwrap(), expected);
    }
}
