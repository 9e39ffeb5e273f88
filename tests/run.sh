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
step cargo run --quiet --package cargo-leveret -- test --all-features --seeds 32

echo "==> [${SECONDS} s] All tests passed"
