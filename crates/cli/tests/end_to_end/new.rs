//! `cargo leveret new`, in temporary folders: inside the workspace, a project would join it.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;
use toml_edit::DocumentMut;

use crate::building::Attached;
use crate::project::{Project, command_in, leveret_in, repository};
use crate::ran::{Ran, run};

fn new_in(dir: impl AsRef<Path>, name: &str) -> Ran {
    run(leveret_in(dir.as_ref(), "new --").arg(name))
}

fn manifest_in(dir: &Path) -> DocumentMut {
    fs::read_to_string(dir.join("Cargo.toml"))
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn a_new_project_runs_passes_its_test_and_builds() {
    let dir = TempDir::new().unwrap();
    new_in(&dir, "Fixture New!").succeeds();
    let project = Project::at(dir.path().join("Fixture New!"));
    project.use_the_workspaces_versions();

    let script = "1s press A; 2s press A; 3s press START";
    let hops = "Press A to hop, and START to exit.\nhop 1\nhop 2\n";
    let desktop = run(project.cargo_command("run").env("LEVERET_INPUT", script));
    assert_eq!(desktop.succeeds().stdout, hops);
    project.cargo("test").succeeds().prints("ok. 1 passed");
    project.leveret("test").succeeds().prints("ok. 1 passed");
    project
        .leveret("build")
        .succeeds()
        .omits("(bin \"fixture-new\")");
    assert_eq!(Attached::to("fixture-new.3dsx").texts[0], "Fixture New!");
    let arm = project.leveret(&format!("run --input '{script}'"));
    assert_eq!(arm.succeeds().stdout, hops);

    let source = fs::read_to_string(project.path().join("src/main.rs")).unwrap();
    project.write("src/main.rs", source.replace("hops += 1", "hops += 2"));
    project.cargo("test").exits_with(101).prints("1 failed");
}

#[test]
fn names_as_people_type_them_give_a_package_and_a_title() {
    let dir = TempDir::new().unwrap();
    for (typed, package, title) in [
        ("games/hop_2/", "hop_2", "hop_2"),
        ("3DS Demo", "app-3ds-demo", "3DS Demo"),
        ("Zoë's $game [v1.0]", "zoës-game-v1-0", "Zoë's $game [v1.0]"),
        ("うさぎ", "うさぎ", "うさぎ"),
        ("--lib", "lib", "--lib"),
    ] {
        new_in(&dir, typed).succeeds();
        let table = &manifest_in(&dir.path().join(typed))["package"];
        assert_eq!(table["name"].as_str(), Some(package));
        assert_eq!(table["metadata"]["leveret"]["title"].as_str(), Some(title));
    }
}

#[test]
fn only_a_project_that_is_its_own_workspace_gets_a_profile() {
    let dir = TempDir::new().unwrap();
    new_in(&dir, "alone").succeeds();
    let level = &manifest_in(&dir.path().join("alone"))["profile"]["dev"]["opt-level"];
    assert_eq!(level.as_integer(), Some(1));

    fs::write(dir.path().join("Cargo.toml"), "[workspace]\n").unwrap();
    new_in(&dir, "member").succeeds().prints("[profile.dev]");
    assert!(!manifest_in(&dir.path().join("member")).contains_key("profile"));
}

#[test]
fn a_project_with_std_has_its_crate_and_a_heap() {
    let dir = TempDir::new().unwrap();
    run(&mut leveret_in(dir.path(), "new --std roomy")).succeeds();
    let project = dir.path().join("roomy");
    let manifest = manifest_in(&project);
    let folder = manifest["dependencies"]["leveret-std"]["path"].as_str();
    assert_eq!(Path::new(folder.unwrap()), repository().join("crates/std"));
    let source = fs::read_to_string(project.join("src/main.rs")).unwrap();
    assert!(source.contains("leveret_std::main!(app);") && source.contains("leveret::heap!("));
    assert!(!source.contains("no_std") && !source.contains("no_main"));
}

#[test]
fn a_refused_name_changes_nothing() {
    let dir = TempDir::new().unwrap();
    let existing = Project::at(dir.path().join("mine"));
    let source = existing.write("src/main.rs", "precious");
    for (typed, reason) in [
        ("mine", "already exists"),
        (".", "already exists"),
        ("?!", "needs a letter or a digit"),
        ("Leveret", "the runtime's own name"),
        ("loop", "keyword"),
    ] {
        new_in(&dir, typed).exits_with(1).prints(reason);
    }
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(source).unwrap(), "precious");
}

#[test]
#[cfg(unix)]
fn an_installed_tool_depends_on_leveret_from_its_own_source() {
    let root = TempDir::new().unwrap();
    let installed = root.path().join("bin/cargo-leveret");
    fs::create_dir(root.path().join("bin")).unwrap();
    // By another process, for the reason that `Project::script` gives.
    run(Command::new("cp")
        .arg(env!("CARGO_BIN_EXE_cargo-leveret"))
        .arg(&installed))
    .succeeds();

    let version = env!("CARGO_PKG_VERSION");
    for (name, source, expected) in [
        (
            "a",
            "git+file:///srv/leveret?branch=next#0123abc",
            r#"{ git = "file:///srv/leveret", rev = "0123abc" }"#.to_owned(),
        ),
        (
            "b",
            "registry+https://github.com/rust-lang/crates.io-index",
            format!("{version:?}"),
        ),
        (
            "c",
            "sparse+https://example.org/",
            format!(
                r#"{{ version = "{version}", registry-index = "sparse+https://example.org/" }}"#
            ),
        ),
    ] {
        let records = format!(r#"{{"installs": {{"cargo-leveret {version} ({source})": {{}}}}}}"#);
        fs::write(root.path().join(".crates2.json"), records).unwrap();
        run(command_in(root.path(), &installed).args(["new", name])).succeeds();
        let manifest = manifest_in(&root.path().join(name));
        assert_eq!(
            manifest["dependencies"]["leveret"].to_string().trim(),
            expected
        );
    }
}
