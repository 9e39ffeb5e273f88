#!/usr/bin/env bash
# Sets up what is missing, then runs every test: as desktop code, and as .3dsx files on the ARM model.
set -euo pipefail
cd "$(dirname "$0")/.."

step() {
    echo "==> $*"
    TIMEFORMAT="<== %0R s, and %0U + %0S s of processor time: $*"
    time "$@"
}

step tests/setup.sh

mkdir -p "${CARGO_TARGET_DIR:-target}"
target=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)

# The ARM model is only ever built optimised, so that Unicorn is compiled once.
step cargo test --quiet --release --package leveret-sim-arm
export LEVERET_SIM_ARM=$target/release/leveret-sim-arm

# Diagnostics read the clock at each poll, so they get a run of their own.
features=edge-nal,embassy-time,embedded-nal-async,http-example,log
step env LEVERET_SEEDS=4 cargo test --quiet --features $features
step env LEVERET_SEEDS=100 cargo test --quiet --features $features --test soak
step cargo test --quiet --features $features,diagnostics --test diagnostics
step cargo test --quiet --features $features,diagnostics --doc diagnostics
step cargo test --quiet --package leveret-loom
step cargo test --quiet --package leveret-sim --package leveret-romfs --package leveret-bench --package cargo-leveret

export LEVERET_CLI=$target/debug/cargo-leveret
on_arm() {
    "$LEVERET_CLI" leveret test --features $features "$@" | grep -v ' \.\.\. ok$'
}
step on_arm --seeds 2
step on_arm --test runtime --seeds 32
step on_arm --test sharing --seeds 32
step on_arm --test network --seeds 16 threads::
step on_arm --test soak --seeds 200
step on_arm --features diagnostics --test diagnostics --seeds 8

step cargo run --quiet --package leveret-bench -- --check
step tests/packages.sh
step tests/libctru.sh

echo "==> All tests passed in $SECONDS s"
