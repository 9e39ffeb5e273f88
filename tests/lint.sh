#!/usr/bin/env bash
# rustfmt, clippy for the desktop and the 3DS, and rustdoc. Any warning is an error.
set -euxo pipefail
cd "$(dirname "$0")/.."

tests/setup.sh
cargo fmt --all --check

cargo clippy --workspace --all-targets --all-features -- -D warnings
cargo clippy --lib --test task -- -D warnings

for_3ds=(--target armv6k-nintendo-3ds -Zbuild-std=core,alloc --config 'profile.dev.panic="abort"')
RUSTC_BOOTSTRAP=1 cargo check "${for_3ds[@]}"
RUSTC_BOOTSTRAP=1 cargo clippy "${for_3ds[@]}" --lib --examples --all-features -- -D warnings

RUSTDOCFLAGS='-D warnings' cargo doc --workspace --exclude leveret-sim-arm --all-features --no-deps

cargo fmt --manifest-path fuzz/Cargo.toml --check
cargo clippy --manifest-path fuzz/Cargo.toml --no-default-features -- -D warnings

# The adapter for libctru, against declarations of what it uses. With the root's lock file and target
# directory, its dependencies are built already.
CARGO_TARGET_DIR=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)
export CARGO_TARGET_DIR
cp Cargo.lock crates/ctru/lint/
cd crates/ctru/lint
rustfmt --check --edition 2024 ../build.rs ../src/lib.rs ../examples/*/src/main.rs ctru-sys/lib.rs
RUSTC_BOOTSTRAP=1 cargo clippy "${for_3ds[@]}" --lib --bins -- -D warnings
cargo clippy --examples -- -D warnings
RUSTDOCFLAGS='-D warnings' cargo doc --lib --no-deps
