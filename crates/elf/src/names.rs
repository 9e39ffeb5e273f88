//! Shortens the paths of symbols to what a person would write.

/// Leaves the generic arguments, closures and hidden functions out of a path.
pub fn as_written(path: &str) -> String {
    let (mut plain, mut rest) = (String::new(), path);
    while let Some(start) = rest.find(['<', '{']) {
        plain.push_str(&rest[..start]);
        rest = &rest[start..];
        if plain.is_empty() {
            // It opens `<Type as Trait>`.
            plain.extend(rest.chars().next());
            rest = &rest[1..];
        } else {
            plain.truncate(plain.trim_end_matches(':').len());
            rest = after_brackets(rest);
        }
    }
    plain.push_str(rest);
    if plain.starts_with('<') && !plain.contains(" as ") {
        plain = plain[1..].replacen('>', "", 1);
    }
    let names = plain
        .split("::")
        .filter(|name| !name.starts_with("__leveret"));
    names.collect::<Vec<_>>().join("::")
}

/// What follows the bracket that closes the one with which `text` starts.
fn after_brackets(text: &str) -> &str {
    let mut depth = 0;
    for (index, character) in text.char_indices() {
        match character {
            '<' | '{' => depth += 1,
            '>' if text[..index].ends_with('-') => {}
            '>' | '}' if depth == 1 => return &text[index + 1..],
            '>' | '}' => depth -= 1,
            _ => {}
        }
    }
    ""
}

#[cfg(test)]
mod tests {
    use super::as_written;

    #[test]
    fn only_what_was_written_is_left() {
        for (path, expected) in [
            ("game::app::{closure#0}::{{closure}}", "game::app"),
            ("game::__leveret_main::MAIN", "game::MAIN"),
            (
                "game::call::<fn() -> u8, game::{closure#1}>::inner",
                "game::call::inner",
            ),
            (
                "<lib::List<u8, [lib::Cell<u8>; 4]>>::push",
                "lib::List::push",
            ),
            (
                "<game::Map<u8> as core::ops::Drop>::drop",
                "<game::Map as core::ops::Drop>::drop",
            ),
        ] {
            assert_eq!(as_written(path), expected);
        }
    }
}
