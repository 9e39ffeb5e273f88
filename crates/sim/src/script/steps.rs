//! Cutting a script into lines and steps, and leaving its comments out.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::parse::first_word;
use crate::stop::warn;

/// Unicode's, which takes in those of Unix, Windows and the classic Mac OS.
pub(super) const LINE_ENDS: [char; 7] = [
    '\n', '\u{B}', '\u{C}', '\r', '\u{85}', '\u{2028}', '\u{2029}',
];

/// Makes one word of any text, with `%` and two digits for each byte that a script would misread.
pub(super) fn encode(text: &str) -> String {
    const SPECIAL: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b';');
    utf8_percent_encode(text, SPECIAL).to_string()
}

pub(super) fn decode(word: &str) -> Result<String, String> {
    let text = percent_decode_str(word).decode_utf8();
    let text = text.map_err(|_| format!("'{word}' does not encode UTF-8"))?;
    Ok(text.into_owned())
}

/// The text of each step, and the number of its line.
pub(super) fn steps(script: &str) -> Vec<(usize, String)> {
    let script = script.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
    let mut steps = Vec::new();
    for (number, mut rest) in (1..).zip(script.split(LINE_ENDS)) {
        loop {
            let (step, after) = rest.split_at(step_length(rest));
            if !step.trim().is_empty() {
                steps.push((number, step.trim().to_owned()));
            }
            match after.strip_prefix(';') {
                Some(next) => rest = next,
                None => break,
            }
        }
    }
    steps
}

/// Up to the semicolon, the comment or the end of the line.
fn step_length(line: &str) -> usize {
    let plain = length_until(line, &[';', '#']);
    let (_time, action) = first_word(line.trim_start());
    let (verb, argument) = first_word(action);
    let start = line.len() - argument.len();
    match verb.to_ascii_lowercase().as_str() {
        _ if start > plain => plain,
        "screenshot" => start + file_length(argument),
        "type" => quoted_length(argument).map_or(plain, |length| start + length),
        _ => plain,
    }
}

/// Up to the end of the step, if `text` starts with something in double quotes.
fn quoted_length(text: &str) -> Option<usize> {
    let (inner, _) = text.strip_prefix('"')?.split_once('"')?;
    let quoted = inner.len() + 2;
    Some(quoted + length_until(&text[quoted..], &[';', '#']))
}

/// A `#` is part of the name in quotes, or if only that makes the name end in `.png`.
fn file_length(text: &str) -> usize {
    if let Some(length) = quoted_length(text) {
        return length;
    }
    let text = &text[..length_until(text, &[';'])];
    for end in text
        .match_indices('#')
        .map(|(at, _)| at)
        .chain([text.len()])
    {
        let (name, rest) = text.split_at(end);
        if name.trim_end().to_ascii_lowercase().ends_with(".png") {
            return end;
        }
        let mut after = rest.chars().skip(1);
        if name.ends_with(char::is_whitespace) && after.next().is_none_or(char::is_whitespace) {
            break;
        }
    }
    let (name, comment) = text.split_at(length_until(text, &['#']));
    if !comment.is_empty() {
        warn(&format!(
            "the screenshot is named '{}', and '{comment}' is taken for a comment. If it is part \
             of the name, put the name in double quotes",
            name.trim_end()
        ));
    }
    name.len()
}

fn length_until(text: &str, ends: &[char]) -> usize {
    text.find(ends).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(script: &str) -> Vec<String> {
        steps(script).into_iter().map(|(_, text)| text).collect()
    }

    #[test]
    fn every_kind_of_line_end_ends_a_comment_and_counts_once() {
        for end in ["\n", "\r\n", "\r", "\u{85}", "\u{2028}"] {
            let script = ["# one", "1s home # two", "", "2s close"].join(end);
            let expected = [(2, "1s home".to_owned()), (4, "2s close".to_owned())];
            assert_eq!(steps(&script), expected, "{end:?}");
        }
    }

    #[test]
    fn a_hash_in_the_name_of_a_picture_is_kept() {
        for name in ["a#1.png", "Level #2.PNG", "C#/#a.png", "\"a # b;c\""] {
            let step = format!("1s screenshot {name}");
            for comment in ["", "#c", " # c; d.png"] {
                assert_eq!(texts(&format!("{step}{comment}")), [step.as_str()]);
            }
            assert_eq!(texts(&format!("{step}; 2s home")), [&step, "2s home"]);
        }
    }

    #[test]
    fn typed_text_in_quotes_may_hold_a_hash_and_a_semicolon() {
        let steps = texts("1s type \"a; #1\"; 2s type b # c");
        assert_eq!(steps, ["1s type \"a; #1\"", "2s type b"]);
    }

    #[test]
    fn any_other_hash_starts_a_comment() {
        for (line, step) in [
            ("1s press A#B; 2s home", "1s press A"),
            ("1s screenshot a.png#b.png", "1s screenshot a.png"),
            ("1s screenshot a # was b.png", "1s screenshot a"),
            ("1s screenshot a#note; 2s home", "1s screenshot a"),
            ("1s home;#2s screenshot a#b.png", "1s home"),
        ] {
            assert_eq!(texts(line), [step]);
        }
    }
}
