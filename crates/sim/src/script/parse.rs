//! The text of an input script.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::steps::decode;
use crate::picture::require_no_other_contents;
use crate::result::stop_run;
use crate::services::{Action, Condition, Gesture, Input, Reply, Signal, WakeUp};
use crate::time::Ticks;

/// How long `press` and `tap` last.
const PRESS: Ticks = Ticks::from_micros(100_000);

pub(super) const BUTTONS: [&str; 14] = [
    "a", "b", "select", "start", "right", "left", "up", "down", "r", "l", "x", "y", "zl", "zr",
];
/// Those of [`BUTTONS`].
pub(super) const BITS: [u32; 14] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 14, 15];

#[cfg(test)]
pub(super) fn script(text: &str) -> Result<Vec<(Ticks, Action)>, String> {
    actions(&super::steps::steps(text))
}

/// From the text of each step, and the number of its line.
pub(super) fn actions(steps: &[(usize, String)]) -> Result<Vec<(Ticks, Action)>, String> {
    let mut previous = Ticks(0);
    let mut actions = Vec::new();
    for (line, text) in steps {
        let (at, action, ending) = step(text, previous)
            .map_err(|problem| format!("input line {line}, step '{text}': {problem}"))?;
        actions.push((at, action));
        actions.extend(ending.map(|input| (at + PRESS, Action::Input(input))));
        previous = at;
    }
    Ok(actions)
}

/// The moment, the action, and what ends it if it is a press.
fn step(text: &str, previous: Ticks) -> Result<(Ticks, Action, Option<Input>), String> {
    let (when, rest) = first_word(text);
    let at = match when.strip_prefix('+') {
        Some(span) => previous + time(span)?,
        None => time(when)?,
    };
    let (verb, rest) = first_word(rest);
    let verb = verb.to_lowercase();
    let action = match (verb.as_str(), rest.to_lowercase().as_str()) {
        ("press" | "hold", names) => Action::Input(Input::Hold(buttons(names)?)),
        ("release", names) => Action::Input(Input::Release(buttons(names)?)),
        ("circle", place) => Action::Input(Input::circle(pair(place)?)?),
        ("cstick", place) => Action::Input(Input::c_stick(pair(place)?)?),
        ("battery", percent) => Action::Condition(Condition::battery(number(percent)?)?),
        ("slider", percent) => Action::Condition(Condition::slider(number(percent)?)?),
        ("wifi", switch @ ("on" | "off")) => Action::WifiOff(switch == "off"),
        ("card", place @ ("in" | "out")) => Action::CardOut(place == "out"),
        ("wifi", bars) => Action::Condition(Condition::wifi(number(bars)?)?),
        ("charger", plug @ ("in" | "out")) => Action::Condition(Condition::Charger(plug == "in")),
        ("headphones", plug @ ("in" | "out")) => {
            Action::Condition(Condition::Headphones(plug == "in"))
        }
        ("tap" | "touch", place) => Action::Input(Input::touch(pair(place)?)?),
        ("lift", "") => Action::Input(Input::Lift),
        ("home", "") => Action::Gesture(Gesture::Home),
        ("resume", "") => Action::Gesture(Gesture::LeaveMenu(WakeUp::Resume)),
        ("close", "") => Action::Gesture(Gesture::Close),
        ("power", "") => Action::Gesture(Gesture::Power),
        ("shutdown", "") => Action::Gesture(Gesture::Send(Signal::Shutdown)),
        ("lid", "shut") => Action::ShutLid,
        ("lid", "open") => Action::OpenLid,
        ("type", _) => Action::Reply(Reply::Type(unquoted(rest).to_owned())),
        ("type-encoded", _) => Action::Reply(Reply::Type(decode(rest)?)),
        ("confirm", "") => Action::Reply(Reply::Confirm),
        ("cancel", "") => Action::Reply(Reply::Cancel),
        ("screenshot", file) if !file.is_empty() => {
            let file = picture_file(Path::new(unquoted(rest)))?;
            require_no_other_contents(&file)?;
            Action::Screenshot(file)
        }
        _ => stop_run!(
            "the actions are press, hold or release BUTTONS; circle, cstick, tap or touch X Y; lift; \
             home; resume; close; power; shutdown; lid shut; lid open; type TEXT; confirm; \
             cancel; battery or slider PERCENT; wifi BARS, on or off; \
             card, charger or headphones in or out; screenshot FILE"
        ),
    };
    let ending = match (verb.as_str(), &action) {
        ("press", &Action::Input(Input::Hold(buttons))) => Some(Input::Release(buttons)),
        ("tap", _) => Some(Input::Lift),
        _ => None,
    };
    Ok((at, action, ending))
}

fn unquoted(text: &str) -> &str {
    let inner = text.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    inner.unwrap_or(text)
}

pub(super) fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

pub(super) fn time(text: &str) -> Result<Ticks, String> {
    let units = [("us", 1e-6), ("ms", 1e-3), ("s", 1.0)];
    let span = units.into_iter().find_map(|(unit, seconds)| {
        let number: f64 = text.strip_suffix(unit)?.trim().parse().ok()?;
        let span = Duration::try_from_secs_f64(number * seconds).ok()?;
        u64::try_from(span.as_nanos()).ok()
    });
    span.map(Ticks::from_nanos)
        .ok_or_else(|| format!("'{text}' is not a time, such as 1.5s, 200ms or 50us"))
}

/// Checks now what would otherwise fail at the end of a long run.
pub(super) fn picture_file(file: &Path) -> Result<PathBuf, String> {
    let folder = file.parent().filter(|folder| folder != &Path::new(""));
    if file.is_dir() || folder.is_some_and(|folder| !folder.is_dir()) {
        let file = file.display();
        stop_run!("the screenshot {file} must be a file in a folder that exists");
    }
    Ok(file.to_owned())
}

fn buttons(names: &str) -> Result<u32, String> {
    names.split('+').map(str::trim).try_fold(0, |bits, name| {
        match BUTTONS.iter().position(|button| *button == name) {
            Some(index) => Ok(bits | 1 << BITS[index]),
            None => stop_run!("'{name}' is none of the buttons: {}", BUTTONS.join(", ")),
        }
    })
}

fn number(text: &str) -> Result<u32, String> {
    let digits = text.trim_end_matches('%').trim_end();
    let problem = |_| format!("it needs a whole number, not '{text}'");
    digits.parse().map_err(problem)
}

fn pair(text: &str) -> Result<[i32; 2], String> {
    let numbers: Result<Vec<i32>, _> = text.split_whitespace().map(str::parse).collect();
    match numbers.as_deref() {
        Ok(&[x, y]) => Ok([x, y]),
        _ => stop_run!("it needs two whole numbers, X and Y"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extra_controls_and_the_conditions_have_steps() {
        let text = "1s hold ZL+zr+A; 1s cstick -5 156; 1s battery 7%; 1s charger IN; \
                    1s headphones out; 1s slider 50; 1s wifi 0";
        let actions: Vec<_> = script(text).unwrap().into_iter().map(|it| it.1).collect();
        let inputs = [Input::Hold(0xC001), Input::CStick([-5, 156])];
        assert_eq!(actions[..2], inputs.map(Action::Input));
        let conditions = [
            Condition::BatteryPercent(7),
            Condition::Charger(true),
            Condition::Headphones(false),
            Condition::SliderPercent(50),
            Condition::WifiBars(0),
        ];
        assert_eq!(actions[2..], conditions.map(Action::Condition));
        for (step, problem) in [
            ("1s cstick 157 0", "the C-stick reaches 156"),
            ("1s battery 101", "from 0 to 100, not 101"),
            ("1s slider 0.5", "a whole number, not '0.5'"),
            ("1s wifi 4", "from 0 to 3, not 4"),
        ] {
            assert!(script(step).unwrap_err().contains(problem), "{step}");
        }
    }

    #[test]
    fn typed_text_keeps_its_case_and_in_quotes_its_spaces() {
        let steps = script("1s TYPE Ada L; +1s type \" a;#\" # b\n3s type; 4s confirm; 5s cancel");
        let typed = |text: &str| Reply::Type(text.to_owned());
        let replies = [
            typed("Ada L"),
            typed(" a;#"),
            typed(""),
            Reply::Confirm,
            Reply::Cancel,
        ];
        let actions: Vec<_> = steps.unwrap().into_iter().map(|step| step.1).collect();
        assert_eq!(actions, replies.map(Action::Reply));
    }
}
