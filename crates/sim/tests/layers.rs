//! The model's imports follow the table of layers in `src/lib.rs`.

use std::fs;
use std::path::{Path, PathBuf};

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The top-level modules as the table lists them, the highest first.
fn modules_in_table() -> Vec<String> {
    let root = fs::read_to_string(source_folder().join("lib.rs")).unwrap();
    let rows = root.lines().filter_map(|line| line.strip_prefix("//! |"));
    let cells = rows.filter_map(|row| row.split('|').nth(1));
    let quoted = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    quoted.map(str::to_owned).collect()
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_below(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

/// The path of the module in `file`, such as `["kernel", "ipc"]`. That of `lib.rs` is empty.
fn module_path(file: &Path) -> Vec<String> {
    let relative = file.strip_prefix(source_folder()).unwrap();
    let stem = relative.with_extension("");
    let names = stem.iter().map(|name| name.to_string_lossy().into_owned());
    names
        .filter(|name| name != "mod" && name != "lib")
        .collect()
}

/// Words and single marks, without comments.
fn tokens(source: &str) -> Vec<&str> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut tokens = Vec::new();
    for line in source.lines() {
        let mut rest = line.trim_start();
        while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
            let word_length = rest.find(|next| !is_word(next)).unwrap_or(rest.len());
            let (token, after) = rest.split_at(word_length.max(first.len_utf8()));
            tokens.push(token);
            rest = after.trim_start();
        }
    }
    tokens
}

/// The name that `tokens` start with, or the first name of each path in the group that they do.
fn leading_names<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let mut names = Vec::new();
    let mut depth = 0;
    for pair in tokens.windows(2) {
        match pair[0] {
            "{" => depth += 1,
            "}" => depth -= 1,
            name if depth == 0 => return vec![name],
            _ => {}
        }
        match (depth, pair) {
            (0, _) => break,
            (1, ["{" | ",", name]) if *name != "}" => names.push(*name),
            _ => {}
        }
    }
    names
}

/// What a module that lies `depth` below the crate's root takes from that root.
fn names_from_root(source: &str, depth: usize) -> Vec<&str> {
    let tokens = tokens(source);
    let prefixes = [vec!["crate", ":", ":"], ["super", ":", ":"].repeat(depth)];
    let mut names = Vec::new();
    for start in 0..tokens.len() {
        for prefix in &prefixes {
            if let Some(path) = tokens[start..].strip_prefix(&prefix[..]) {
                names.extend(leading_names(path));
            }
        }
    }
    names
}

#[test]
fn no_import_runs_up_the_layers() {
    let table = modules_in_table();
    let mut faults = Vec::new();
    for file in files_below(&source_folder()) {
        let path = module_path(&file);
        let Some(module) = path.first() else {
            continue;
        };
        let Some(place) = table.iter().position(|listed| listed == module) else {
            panic!("the table of layers lacks `{module}`");
        };
        let source = fs::read_to_string(&file).unwrap();
        let (code, tests) = source.split_once("mod tests {").unwrap_or((&source, ""));
        let mut names = names_from_root(code, path.len());
        names.extend(names_from_root(tests, path.len() + 1));
        for name in names {
            if !table[place..].iter().any(|allowed| allowed == name) {
                faults.push(format!("{} uses `{name}`", file.display()));
            }
        }
    }
    assert!(faults.is_empty(), "these run up the layers: {faults:#?}");
}

#[test]
fn the_table_lists_each_module_once() {
    let files = files_below(&source_folder());
    let paths = files.iter().map(|file| module_path(file));
    let mut modules: Vec<_> = paths.filter(|path| path.len() == 1).flatten().collect();
    let mut listed = modules_in_table();
    modules.sort();
    listed.sort();
    assert_eq!(listed, modules);
}

#[test]
fn every_way_to_name_a_module_is_seen() {
    let source = "
        use crate::plain::Item;
        use crate::{first, second::{Inner, other}, third,};
        use super::super::distant::Item;
        use super::neighbour::Item;
        use crate::*;
        // crate::commented::Item
        pub(crate) fn call() { crate::inline::call(); }
    ";
    let expected = [
        "plain", "first", "second", "third", "distant", "*", "inline",
    ];
    assert_eq!(names_from_root(source, 2), expected);
}
