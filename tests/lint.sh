#!/usr/bin/env bash
# rustfmt, clippy for the desktop and the 3DS, and rustdoc. Any warning is an error.
set -euxo pipefail
cd "$(dirname "$0")/.."

tests/setup.sh
cargo fmt --all --check

cargo clippy --workspace --exclude leveret-sim-arm --all-targets --all-features -- -D warnings
cargo clippy --release --package leveret-sim-arm --all-targets -- -D warnings

for_3ds=(--target armv6k-nintendo-3ds -Zbuild-std=core --config 'profile.dev.panic="abort"')
RUSTC_BOOTSTRAP=1 cargo check "${for_3ds[@]}"
RUSTC_BOOTSTRAP=1 cargo clippy "${for_3ds[@]}" --lib --examples --all-features -- -D warnings

RUSTDOCFLAGS='-D warnings' cargo doc --workspace --exclude leveret-sim-arm --all-features --no-deps
