//! Machines that lack something, and what reaches Cargo. Scripts stand in for the tools.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::project::{Project, repository};
use crate::ran::run;
use crate::running::PROBE;
use crate::testing::TESTED;

const PROGRAM: &str = include_str!("programs/own_start.rs");

/// A Cargo that runs `body` for the calls that match `pattern`, and is the real one otherwise.
fn cargo_that(project: &Project, pattern: &str, body: &str) -> PathBuf {
    let real = shell_words::quote(env!("CARGO"));
    let script = format!("case \"$*\" in {pattern}) {body};; *) exec {real} \"$@\";; esac");
    project.script("tools/cargo", &script)
}

fn path_with(first: &Path) -> std::ffi::OsString {
    let rest = env::var_os("PATH").unwrap();
    let dirs = [first.to_owned()]
        .into_iter()
        .chain(env::split_paths(&rest));
    env::join_paths(dirs).unwrap()
}

#[test]
fn the_users_rustflags_are_kept_and_a_changed_linker_script_changes_ours() {
    let project = Project::program("fixture-flags", PROGRAM);
    let manifest = fs::read_to_string(project.path().join("Cargo.toml")).unwrap();
    let real_leveret = format!("{:?}", repository().to_str().unwrap());
    project.write("Cargo.toml", manifest.replace(&real_leveret, "'copy'"));
    project.write(
        "copy/Cargo.toml",
        "[package]\nname = 'leveret'\nedition = '2024'",
    );
    project.write("copy/src/lib.rs", "");
    project.write(
        ".cargo/config.toml",
        "build.rustflags = '--cfg from_config'",
    );
    let cargo = cargo_that(
        &project,
        "build*",
        "echo \"$CARGO_ENCODED_RUSTFLAGS\"; exit 1",
    );

    let flags = |script: &str, from_environment: Option<&str>| {
        project.write("copy/linker/3dsx.ld", script);
        let mut command = project.command("build");
        command.env("CARGO", &cargo);
        command
            .env_remove("CARGO_ENCODED_RUSTFLAGS")
            .env_remove("RUSTFLAGS");
        command.envs(from_environment.map(|flags| ("RUSTFLAGS", flags)));
        let printed = run(&mut command).stderr;
        let line = printed.lines().find(|line| line.contains("--emit-relocs"));
        line.expect(&printed).replace('\x1F', " ")
    };
    let first = flags("one", None);
    assert!(first.starts_with("--cfg from_config "), "{first}");
    assert_eq!(flags("one", None), first);
    assert_ne!(flags("two", None), first);
    assert!(flags("one", Some("--cfg from_env")).starts_with("--cfg from_env "));
}

#[test]
fn missing_rust_src_is_installed_or_the_command_is_given() {
    let project = Project::program("fixture-rust-src", PROGRAM);
    let rustc = project.script(
        "tools/sysrootless-rustc",
        "case \"$*\" in '--print sysroot') echo \"$PWD/sysroot\";; *) exec rustc \"$@\";; esac",
    );
    let cargo = cargo_that(&project, "build*", "echo the build began; exit 1");
    let build_with_rustup = |body: &str| {
        project.script("tools/rustup", body);
        let mut command = project.command("build");
        command.env("PATH", path_with(&project.path().join("tools")));
        run(command.env("RUSTC", &rustc).env("CARGO", &cargo))
    };

    build_with_rustup("exit 1")
        .exits_with(1)
        .prints("help: run `rustup component add rust-src`")
        .omits("the build began");
    build_with_rustup(
        "test \"$*\" = 'component add rust-src' || exit 1\n\
         core=sysroot/lib/rustlib/src/rust/library/core\n\
         mkdir -p $core && touch $core/Cargo.toml",
    )
    .prints("the build began");
}

#[test]
fn the_models_options_reach_it_as_typed() {
    let model = PROBE.script("tools/model", "shift 3; printf '[%s]' \"$@\"");
    let options =
        "--screenshot 'my shot.png' --screenshot-at 2s --wav a.wav --input '1s: A; $B' --profile";
    let mut command = PROBE.command(&format!("run {options} -- --base"));
    let ran = run(command.env("LEVERET_SIM_ARM", model)).succeeds();
    assert_eq!(
        ran.stdout,
        "[--screenshot][my shot.png][--screenshot-at][2s][--wav][a.wav][--input][1s: A; $B][--profile][--][--base]"
    );
    PROBE
        .leveret("run --profile --runner true")
        .exits_with(2)
        .prints("cannot be used with");
}

#[test]
fn a_model_that_cannot_be_had_says_how_to_get_it() {
    let project = &*PROBE;
    let failure = "echo 'Unable to find libclang' >&2; exit 101";
    let cargo = cargo_that(project, "*leveret-sim-arm*", failure);
    run(project
        .command("run")
        .env("CARGO", cargo)
        .env_remove("LEVERET_SIM_ARM"))
    .exits_with(1)
    .prints("libclang; run `");
    run(project
        .command("run")
        .env("LEVERET_SIM_ARM", "no/such/model"))
    .exits_with(1)
    .prints("LEVERET_SIM_ARM is `no/such/model`");
}

#[test]
fn the_model_is_told_when_it_runs_a_test() {
    let model = TESTED.script(
        "tools/model",
        "case \"$*\" in *--list) echo test isolated;; *) test \"$LEVERET_TEST\" = 1;; esac",
    );
    let mut command = TESTED.command("test");
    command
        .env("LEVERET_SIM_ARM", model)
        .env_remove("LEVERET_TEST");
    run(&mut command).succeeds().prints("test isolated ... ok");
}
