//! Each module of `src/` uses only those of its own layer and of the layers below.
//!
//! `docs/internals/architecture.md` says what the layers are for.

use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use walkdir::WalkDir;

/// From the bottom up. Modules that share a line may use each other.
const LAYERS: &[&[&str]] = &[
    &["base", "error"],
    &["env"],
    &["future"],
    &["horizon"],
    &["print"],
    &["thread", "wait"],
    &["heap"],
    &["executor", "task"],
    &["diagnostics"],
    &["logger"],
    &["time"],
    &["sync"],
    &["reactor"],
    &["worker"],
    &["fs"],
    &["net"],
    &["ipc"],
    &["app"],
    &["devices"],
    &["host"],
    &["rt"],
    &["test"],
];

/// The module that defines a name of the crate's root.
fn module_of(name: &str) -> &str {
    match name {
        "Error" | "ErrorKind" | "Rejected" | "Result" => "error",
        "StuckThread" | "shutdown" => "base",
        "commands" => "horizon",
        "println" => "print",
        "task_pool" => "task",
        "Executor" | "ExecutorThread" | "SendSpawner" | "Spawner" | "block_on" => "executor",
        "audio" | "input" | "keyboard" | "screen" | "system" => "devices",
        "__start" => "rt",
        "tests" => "test",
        // The loom harness puts these in place of the processor and the kernel.
        "atomic" | "kernel" => "base",
        module => module,
    }
}

fn layer_of(name: &str) -> usize {
    let layer = LAYERS.iter().position(|it| it.contains(&module_of(name)));
    layer.unwrap_or_else(|| panic!("`{name}` has no place in `LAYERS`"))
}

/// Adds the names at the crate's root that `tokens` use, in a module `depth` levels below it.
///
/// It leaves out unit tests, what a macro expands to in other crates, and re-exports that only keep
/// a documented path.
fn find_uses(tokens: TokenStream, depth: usize, names: &mut Vec<String>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let word = |index: usize| {
        tokens
            .get(index)
            .map_or_else(String::new, ToString::to_string)
    };
    let before = |index: usize, steps| index.checked_sub(steps).map_or_else(String::new, word);
    for (index, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            match (before(index, 2).as_str(), before(index, 1).as_str()) {
                ("mod", "tests") => {}
                ("mod", _) => find_uses(group.stream(), depth + 1, names),
                _ => find_uses(group.stream(), depth, names),
            }
            continue;
        }
        let supers = (0..).take_while(|step| word(index + 3 * step) == "super");
        let steps_to_root = match word(index).as_str() {
            "crate" => 1,
            "super" if supers.count() == depth => depth,
            _ => continue,
        };
        let is_reexport = before(index, 3).contains("inline") && before(index, 2) == "pub";
        let name = index + 3 * steps_to_root;
        if before(index, 1) == "$" || word(name - 1) != ":" || is_reexport {
            continue;
        }
        match &tokens[name] {
            TokenTree::Group(list) => names.extend(first_names(list.stream())),
            name => names.push(name.to_string()),
        }
    }
}

/// Of `a, b::c, d::{e, f}`, those are `a`, `b` and `d`.
fn first_names(list: TokenStream) -> Vec<String> {
    let words: Vec<String> = list.into_iter().map(|it| it.to_string()).collect();
    let paths = words.split(|word| word == ",");
    paths.filter_map(|path| path.first().cloned()).collect()
}

/// What the file at `path` within `src/` uses of the layers above its own.
fn upward_uses(path: &Path, source: &str) -> Vec<String> {
    let path = path.with_extension("");
    let modules: Vec<_> = path.iter().filter(|&name| name != "mod").collect();
    let own_layer = layer_of(modules[0].to_str().unwrap());
    let mut names = Vec::new();
    find_uses(source.parse().unwrap(), modules.len(), &mut names);
    names.retain(|name| layer_of(name) > own_layer);
    names
}

#[test]
fn no_import_runs_up_the_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut files, mut upward) = (0, Vec::new());
    for entry in WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&root).unwrap();
        let text = name.to_str().unwrap();
        if text.ends_with(".rs") && text != "lib.rs" && !text.contains("tests") {
            let uses = upward_uses(name, &fs::read_to_string(&path).unwrap());
            upward.extend(uses.iter().map(|used| format!("{text} uses {used}")));
            files += 1;
        }
    }
    assert!(files > 100, "the sources were not found");
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn every_way_to_write_an_upward_import_is_found() {
    for source in [
        "use crate::fs::File;",
        "pub use crate::fs::File;",
        "use crate::{Error, fs::{self, File}};",
        "fn f() { let _ = crate::fs::read; }",
        "use super::super::fs;",
        "mod inner { use super::super::super::fs; }",
    ] {
        let found = upward_uses(Path::new("task/pool.rs"), source);
        assert_eq!(found, ["fs"], "{source}");
    }
    let harmless = "use super::header; use crate::wait; pub(crate) fn f() {} // crate::fs";
    assert!(upward_uses(Path::new("task/pool.rs"), harmless).is_empty());
}
