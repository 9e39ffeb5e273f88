//! The repository's own examples, as `.3dsx` files.

use cargo_metadata::{MetadataCommand, Target};

use crate::project::{Project, leveret_on_examples, repository};
use crate::ran::run;
use crate::symbols;

fn belongs_to_an_allocator(symbol: &str) -> bool {
    const FROM_C: [&str; 6] = ["malloc", "calloc", "realloc", "memalign", "free", "_sbrk"];
    const FROM_RUST: [&str; 6] = [
        "talc::",
        "leveret::heap",
        "__rust_alloc",
        "__rust_dealloc",
        "__rust_realloc",
        "GlobalAlloc",
    ];
    let mut paths = symbol.split(['<', '>', ' ', '&']);
    FROM_C.contains(&symbol)
        || FROM_RUST.iter().any(|part| symbol.contains(part))
        || paths.any(|path| path.starts_with("alloc::"))
}

#[test]
fn no_example_holds_an_allocator_or_carries_an_empty_table() {
    run(&mut leveret_on_examples("build --examples")).succeeds();
    let metadata = MetadataCommand::new()
        .current_dir(repository())
        .no_deps()
        .exec()
        .unwrap();
    let targets = metadata.root_package().unwrap().targets.iter();
    // `fetch` has a heap for TLS, and tests/tls.sh builds it.
    let is_heapless = |target: &&Target| target.is_example() && target.name != "fetch";
    let examples: Vec<_> = targets.filter(is_heapless).collect();
    assert!(examples.iter().any(|example| example.name == "hello"));
    for example in examples {
        let found = symbols::named(&example.name, belongs_to_an_allocator);
        assert!(found.is_empty(), "{}: {found:?}", example.name);

        // One byte that is not zero moves a whole static out of BSS, and into the file.
        let mut carried = symbols::of(&example.name);
        carried.retain(|symbol| symbol.section == ".data" && symbol.size > 512);
        carried.retain(|symbol| symbol.name.starts_with("leveret::"));
        assert!(carried.is_empty(), "{}: {carried:?}", example.name);
    }
}

#[test]
fn an_allocator_would_be_found() {
    let project = Project::program("fixture-allocating", include_str!("programs/allocating.rs"));
    project.leveret("build").succeeds();
    let found = symbols::named("fixture-allocating", belongs_to_an_allocator);
    assert!(found.iter().any(|name| name == "malloc"), "{found:?}");
    assert!(
        found.iter().any(|name| name.contains("GlobalAlloc")),
        "{found:?}"
    );
}

/// What an example prints, which must not depend on where it is loaded.
fn output_at_two_bases(example: &str) -> String {
    let [usual, moved] = ["0x100000", "0x7A3000"].map(|base| {
        let words = format!("run --example {example} --base {base}");
        let mut command = leveret_on_examples(&words);
        // Sockets on the host would tie the run to the wall clock.
        run(command.env("LEVERET_NETWORK", "memory"))
            .succeeds()
            .stdout
    });
    assert_eq!(usual, moved);
    usual
}

#[test]
fn hello_runs_at_any_base() {
    let printed = output_at_two_bases("hello");
    assert!(printed.starts_with("hello from"), "{printed}");
}

#[test]
fn latency_runs_at_any_base() {
    let printed = output_at_two_bases("latency");
    assert!(printed.contains("p99"), "{printed}");
}
