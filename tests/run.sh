#!/usr/bin/env bash
# Sets up what is missing, then runs every test: as desktop code, and as .3dsx files on the ARM model.
set -euo pipefail
cd "$(dirname "$0")/.."

step() {
    echo "==> [${SECONDS} s] $*"
    "$@"
}

step tests/setup.sh

# The ARM model is only ever built optimised, so that Unicorn is compiled once.
step cargo build --release --package leveret-sim-arm
export LEVERET_SIM_ARM="${CARGO_TARGET_DIR:-$PWD/target}/release/leveret-sim-arm"
step cargo test --release --package leveret-sim-arm

step env LEVERET_SEEDS=8 cargo test --package leveret --all-features
step cargo test --package leveret-loom
step cargo test --workspace --exclude leveret --exclude leveret-loom --exclude leveret-sim-arm

on_arm=(cargo run --quiet --package cargo-leveret -- test --all-features)
step "${on_arm[@]}" --seeds 3
# Each seed of `files` takes 14 s of one core, and each of `network` 10 s.
for suite in $(grep -lx '#!\[no_std\]' tests/*/main.rs | cut -d/ -f2 | grep -vxE 'files|network'); do
    step "${on_arm[@]}" --test "$suite" --seeds 32
done
step "${on_arm[@]}" --test network --seeds 32 threads::
step tests/packages.sh
step tests/libctru.sh

echo "==> [${SECONDS} s] All tests passed"
