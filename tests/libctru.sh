#!/usr/bin/env bash
# Builds and lints the adapter's two example projects against the real libctru, where there is one.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -z "${DEVKITPRO:-}" ]; then
    echo "Skipped the examples in crates/ctru, since DEVKITPRO is not set"
    exit 0
fi
if ! cargo 3ds --version >/dev/null 2>&1; then
    echo 'error: DEVKITPRO is set, but `cargo 3ds` is missing; run `cargo install cargo-3ds`' >&2
    exit 1
fi

mkdir -p "${CARGO_TARGET_DIR:-target}"
CARGO_TARGET_DIR=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)/libctru
# cargo-3ds insists on a nightly compiler.
export CARGO_TARGET_DIR RUSTUP_TOOLCHAIN=${RUSTUP_TOOLCHAIN:-nightly}

for example in crates/ctru/examples/*/; do
    (
        cd "$example"
        cargo 3ds build
        cargo 3ds clippy -- -D warnings
    )
done
