//! The lines of a script that have no time. They say what the console is like when the run begins.

use std::path::{Component, PathBuf};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, NaiveDateTime};

use super::parse::first_word;
use super::steps::{decode, encode};
use crate::card_folder::{CardEntry, CardFolder};
use crate::config::Config;
use crate::result::stop_run;

const CLOCK_FORMAT: &str = "%Y-%m-%dT%H:%M:%S%.3f";
const NAMES: [&str; 7] = [
    "seed", "clock", "random", "console", "card", "folder", "file",
];

pub(super) fn is_setting(step: &str) -> bool {
    NAMES.contains(&first_word(step).0.to_lowercase().as_str())
}

pub(super) fn apply(setting: &str, config: &mut Config) -> Result<(), String> {
    let words: Vec<_> = setting.split_whitespace().collect();
    match (words[0].to_lowercase().as_str(), &words[1..]) {
        ("seed", [seed]) => (config.seed, config.follows_host) = (number(seed)?, false),
        ("clock", [reading]) => config.clock = Some(clock(reading)?),
        ("random", [seed]) => config.random_seed = Some(number(seed)?),
        ("console", [age @ ("old" | "new")]) => config.old_3ds = *age == "old",
        ("card", ["empty"]) => config.card = CardFolder::Recorded(Vec::new()),
        ("folder", [path]) => put_on_card(config, path, None)?,
        ("file", [path, changed, hex @ ..]) => {
            let changed =
                SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(number(changed)?));
            let changed = changed.ok_or("the file's time is out of range")?;
            put_on_card(config, path, Some((changed, bytes(&hex.concat())?)))?;
        }
        _ => stop_run!(
            "the lines without a time are seed N; clock DATE; random N; console old or new; \
             card empty; folder PATH; file PATH MILLISECONDS HEX"
        ),
    }
    Ok(())
}

/// The lines that would give another run the same start as `config`, apart from the card.
pub(super) fn describe(config: &Config) -> Vec<String> {
    let mut lines = Vec::new();
    if !config.follows_host {
        lines.push(format!("seed {}", config.seed));
    }
    let age = if config.old_3ds { "old" } else { "new" };
    lines.push(format!("console {age}"));
    let clock = config.clock.and_then(DateTime::from_timestamp_millis);
    lines.extend(clock.map(|clock| format!("clock {}", clock.format(CLOCK_FORMAT))));
    lines.extend(config.random_seed.map(|seed| format!("random {seed}")));
    lines
}

pub(super) fn describe_card(entries: &[CardEntry]) -> Vec<String> {
    let line = |entry: &CardEntry| {
        let names = entry
            .path
            .iter()
            .map(|name| encode(&name.to_string_lossy()));
        let path = names.collect::<Vec<_>>().join("/");
        let Some((changed, bytes)) = &entry.file else {
            return format!("folder {path}");
        };
        let age = changed.duration_since(SystemTime::UNIX_EPOCH);
        let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xF]);
        let hex: String = digits
            .filter_map(|digit| char::from_digit(digit.into(), 16))
            .collect();
        format!("file {path} {} {hex}", age.unwrap_or_default().as_millis())
    };
    let lines = entries.iter().map(line);
    ["card empty".to_owned()].into_iter().chain(lines).collect()
}

fn put_on_card(
    config: &mut Config,
    path: &str,
    file: Option<(SystemTime, Vec<u8>)>,
) -> Result<(), String> {
    let CardFolder::Recorded(entries) = &mut config.card else {
        stop_run!("the line 'card empty' must come first");
    };
    let path = PathBuf::from(decode(path)?);
    if !path
        .components()
        .all(|it| matches!(it, Component::Normal(_)))
    {
        stop_run!("the path must lie on the card, as saves/score.bin does");
    }
    entries.push(CardEntry { path, file });
    Ok(())
}

fn number(text: &str) -> Result<u64, String> {
    let problem = |_| format!("it needs a whole number, not '{text}'");
    text.parse().map_err(problem)
}

fn clock(text: &str) -> Result<i64, String> {
    let reading = text.parse::<NaiveDateTime>().ok();
    let millis = reading.map(|reading| reading.and_utc().timestamp_millis());
    let millis = millis.filter(|millis| (0..1 << 48).contains(millis));
    millis.ok_or_else(|| format!("'{text}' is not a date since 1970, such as 2025-01-31T12:00:00"))
}

fn bytes(hex: &str) -> Result<Vec<u8>, String> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let byte = |&[high, low]: &[u8; 2]| Some((digit(high)? << 4 | digit(low)?) as u8);
    let (pairs, rest) = hex.as_bytes().as_chunks();
    let bytes: Option<_> = pairs.iter().map(byte).collect();
    let bytes = bytes.filter(|_| rest.is_empty());
    bytes.ok_or_else(|| "the file's bytes must be pairs of hexadecimal digits".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_that_is_described_is_read_back() {
        let changed = SystemTime::UNIX_EPOCH + Duration::from_millis(1234);
        let entry = |path: &str, bytes: Option<&[u8]>| CardEntry {
            path: path.into(),
            file: bytes.map(|bytes| (changed, bytes.to_vec())),
        };
        let entries = vec![
            entry("my saves", None),
            entry("my saves/#1; é%41", Some(&[0, 0xAB, 0xFF])),
            entry("empty", Some(&[])),
        ];
        let played = Config {
            seed: 7,
            old_3ds: true,
            clock: Some(1_735_732_800_123),
            random_seed: Some(u64::MAX),
            card: CardFolder::Recorded(entries.clone()),
            ..Config::default()
        };
        let mut replayed = Config::default();
        for line in [describe(&played), describe_card(&entries)].concat() {
            apply(&line, &mut replayed).unwrap();
        }
        assert_eq!(format!("{replayed:?}"), format!("{played:?}"));
    }

    #[test]
    fn a_bad_line_is_refused_with_its_cause() {
        let mut config = Config::default();
        let problem = apply("folder a", &mut config).unwrap_err();
        assert!(problem.contains("must come first"));
        apply("card empty", &mut config).unwrap();
        for (line, cause) in [
            ("folder ../a", "must lie on the card"),
            ("folder a/%2E%2E/%2E%2E/b", "must lie on the card"),
            ("file /a 0 00", "must lie on the card"),
            ("file a 0 0", "pairs of hexadecimal digits"),
            ("clock 31/01/2025", "is not a date"),
            ("seed -1", "a whole number"),
            ("console", "the lines without a time are"),
        ] {
            let problem = apply(line, &mut config).unwrap_err();
            assert!(problem.contains(cause), "{line}: {problem}");
        }
    }
}
