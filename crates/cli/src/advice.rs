//! Says what to do about the compiler errors that only a build for the console gives.

use cargo_metadata::CompilerMessage;

/// What a program needs in order to have an entry point.
pub const CALL_MAIN: &str = "start the program's root file with `#![no_std]` and \
    `#![cfg_attr(not(test), no_main)]`, and call `leveret::main!(app);` in it";

pub fn for_error(report: &CompilerMessage) -> Option<String> {
    let error = report.message.message.as_str();
    let target = &report.target;
    let name = &target.name;
    let is_program = target.is_bin() || target.is_example();

    if error.starts_with("can't find crate for `std`") {
        let remedy = if is_program {
            format!("Use `core` in its place; then {CALL_MAIN}")
        } else if target.is_test() {
            "Put what uses it under `#[cfg(not(target_os = \"horizon\"))]`".to_owned()
        } else {
            "If it is yours, make it `#![no_std]`. If it is a dependency, try \
             `default-features = false`, or move it under \
             [target.'cfg(not(target_os = \"horizon\"))'.dependencies] (or .dev-dependencies); \
             `cargo tree --invert PACKAGE` shows what brings it in"
                .to_owned()
        };
        return Some(format!(
            "`{name}` needs `std`, and a console program has only `core`. {remedy}"
        ));
    }
    if error.starts_with("no global memory allocator found") {
        return Some(format!(
            "`{name}` or a dependency needs `alloc`, and the program has no heap. Add the line \
             `leveret::heap!(4 * 1024 * 1024);` to its root file, or `leveret::heap!(free_memory);`"
        ));
    }
    let lacks_entry = error.starts_with("`#[panic_handler]` function required")
        || error.starts_with("`main` function not found")
        || error.starts_with("using `fn main` requires the standard library");
    if lacks_entry {
        return Some(format!("`{name}` has no entry point: {CALL_MAIN}"));
    }
    let mut notes = report.message.children.iter().map(|note| &note.message);
    if notes.any(|note| note.contains("STT_TLS") || note.contains("__aeabi_read_tp")) {
        return Some(format!(
            "`{name}` uses thread-local storage, which nothing sets up; use a plain static"
        ));
    }
    None
}
