//! What must not build. Each file of `cases/` is one run of rustc.
//!
//! A line that ends in `//~ TEXT` must get an error with that text, and no other line may get one.
//! With `//~* TEXT` the error may point anywhere, as those found while generating code do.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

#[test]
fn values_stay_on_their_threads() {
    check("threads.rs");
}

#[test]
fn borrows_do_not_escape() {
    check("borrows.rs");
}

#[test]
fn wrong_declarations_are_refused() {
    check("declarations.rs");
}

#[test]
fn messages_cannot_be_forged() {
    check("messages.rs");
}

#[test]
fn what_does_not_fit_fails_the_build() {
    check("sizes.rs");
}

fn check(name: &str) {
    let case = Path::new("tests/misuse/cases").join(name);
    let mut errors = errors_of(&case);
    let mut problems = Vec::new();
    for (number, line) in (1..).zip(fs::read_to_string(&case).unwrap().lines()) {
        let (place, text) = match (line.split_once("//~ "), line.split_once("//~* ")) {
            (Some((_, text)), _) => (format!("{name}:{number}:"), text),
            (_, Some((_, text))) => (String::new(), text),
            _ => continue,
        };
        let is_it = |error: &mut String| error.contains(&place) && error.contains(text);
        if errors.extract_if(.., is_it).count() == 0 {
            problems.push(format!("line {number} got no error with \"{text}\""));
        }
    }
    problems.extend(errors.iter().map(|error| format!("unexpected: {error}")));
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

/// One line for each error.
fn errors_of(case: &Path) -> Vec<String> {
    let library = newest_library();
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", "--crate-type=lib", "--emit=obj"])
        .args(["--error-format=short", "--cap-lints=allow"])
        .args(["--out-dir", env!("CARGO_TARGET_TMPDIR")])
        .arg(format!("--extern=leveret={}", library.display()))
        .arg(format!(
            "-Ldependency={}",
            library.with_file_name("").display()
        ))
        .arg(case)
        .output()
        .unwrap();
    let is_error = |line: &&str| line.contains(": error") || line.starts_with("error");
    let report = String::from_utf8(output.stderr).unwrap();
    let errors = report.lines().filter(is_error);
    let errors = errors.filter(|line| !line.starts_with("error: aborting"));
    errors.map(String::from).collect()
}

/// Cargo has just made sure that this test's copy is fresh, so the newest one is too.
fn newest_library() -> PathBuf {
    let folder = env::current_exe().unwrap().with_file_name("");
    let files = fs::read_dir(folder).unwrap().map(|file| file.unwrap());
    let libraries = files.filter(|file| {
        let name = file.file_name().to_string_lossy().into_owned();
        name.starts_with("libleveret-") && name.ends_with(".rlib")
    });
    let newest = libraries.max_by_key(|file| file.metadata().unwrap().modified().unwrap());
    newest.expect("Cargo builds the library first").path()
}
