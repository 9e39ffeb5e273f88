//! The system packages that the ARM model's CPU emulator needs in order to build.

use std::env;
use std::path::Path;

use super::on_path;

struct Prerequisite {
    name: &'static str,
    is_missing: fn(build_log: &str) -> bool,
    /// Its package for each of [`INSTALLERS`].
    packages: [&'static str; INSTALLERS.len()],
}

/// A package manager, and its command that installs.
const INSTALLERS: [(&str, &str); 5] = [
    ("apt-get", "sudo apt-get install"),
    ("dnf", "sudo dnf install"),
    ("pacman", "sudo pacman -S"),
    ("brew", "brew install"),
    ("choco", "choco install"),
];

const PREREQUISITES: [Prerequisite; 4] = [
    Prerequisite {
        name: "cmake",
        is_missing: |_| lacks("CMAKE", &["cmake"]),
        packages: ["cmake", "cmake", "cmake", "cmake", "cmake"],
    },
    Prerequisite {
        name: "a C compiler with make",
        is_missing: |_| {
            let lacks_make = lacks("CMAKE_GENERATOR", &["make", "ninja"]);
            cfg!(unix) && (lacks("CC", &["cc"]) || lacks_make)
        },
        packages: [
            "build-essential",
            "gcc make",
            "base-devel",
            "gcc make",
            "mingw",
        ],
    },
    Prerequisite {
        name: "pkg-config",
        is_missing: |_| cfg!(unix) && lacks("PKG_CONFIG", &["pkg-config"]),
        packages: [
            "pkg-config",
            "pkgconf",
            "pkgconf",
            "pkgconf",
            "pkgconfiglite",
        ],
    },
    Prerequisite {
        name: "libclang",
        // It has no fixed place, so only bindgen's own search is conclusive.
        is_missing: |build_log| build_log.contains("Unable to find libclang"),
        packages: ["libclang-dev", "clang-devel", "clang", "llvm", "llvm"],
    },
];

fn lacks(override_variable: &str, programs: &[&str]) -> bool {
    env::var_os(override_variable).is_none() && !programs.iter().any(|name| is_on_path(name))
}

fn is_on_path(program: &str) -> bool {
    on_path(Path::new(program)).is_some()
}

/// What to install after a build that failed with `build_log`, if anything is missing.
pub fn advice(build_log: &str) -> Option<String> {
    let missing: Vec<&Prerequisite> = PREREQUISITES
        .iter()
        .filter(|prerequisite| (prerequisite.is_missing)(build_log))
        .collect();
    if missing.is_empty() {
        return None;
    }

    let mut installers = INSTALLERS.iter();
    let installer = installers.position(|(program, _)| is_on_path(program));
    let installer = installer.unwrap_or(0);
    let (_, command) = INSTALLERS[installer];
    let names: Vec<&str> = missing.iter().map(|needed| needed.name).collect();
    let packages: Vec<&str> = missing
        .iter()
        .map(|needed| needed.packages[installer])
        .collect();
    Some(format!(
        "it needs {}; run `{command} {}`",
        names.join(", "),
        packages.join(" ")
    ))
}
