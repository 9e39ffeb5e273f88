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
            "`{name}` needs `std`, and a console program has only `core`. {remedy}. To have \
             `std` instead, depend on `leveret-std`, and call `leveret_std::main!`"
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
    let mut notes = report.message.children.iter();
    notes.find_map(|note| for_missing_symbols(&note.message))
}

/// `log` is the linker's. Under each symbol that it lacks, it lists the places that need it.
fn for_missing_symbols(log: &str) -> Option<String> {
    // A caller's name, or its file if it was inlined. The path is relative to its own crate.
    const SIGNS_OF_STD: [&str; 5] = [
        ":(std::",
        ":(<std::",
        "(src/sys/",
        "(src/os/",
        "library/std/",
    ];
    let entries = log.split("undefined symbol: ").skip(1);
    let entries: Vec<_> = entries.filter_map(|entry| entry.split_once('\n')).collect();
    if entries
        .iter()
        .any(|(symbol, _)| symbol.starts_with("__leveret_std"))
    {
        return Some(
            "`leveret-std` is a dependency, but is not linked: write `use leveret_std as _;` in \
             each file of tests"
                .to_owned(),
        );
    }
    if entries.iter().any(|(symbol, _)| symbol.trim() == "main") {
        return Some("`leveret_std::main!` defines `fn main`: leave out `no_main`".to_owned());
    }
    let needed_by_std: Vec<_> = entries
        .iter()
        .filter(|(_, places)| SIGNS_OF_STD.iter().any(|sign| places.contains(sign)))
        .map(|(symbol, _)| format!("`{}`", symbol.trim()))
        .collect();
    (!needed_by_std.is_empty()).then(|| {
        format!(
            "the `std` of this Rust version needs {}, which `leveret-std` does not provide. Update \
             Leveret, or build with the version that it is tested with: `cargo +{} leveret build`",
            needed_by_std.join(", "),
            env!("CARGO_PKG_RUST_VERSION"),
        )
    })
}
