#!/usr/bin/env bash
# Sets up what is missing, then runs the tests: as desktop code, and as .3dsx files on the ARM model.
set -euo pipefail
cd "$(dirname "$0")/.."

usage() {
    cat <<'END'
Usage: tests/run.sh [quick | full]

  (nothing)  The desktop's tests, the quicker of the tool's, and the core's suites on the ARM model
  quick      The desktop's tests with one seed, less the tool's end-to-end tests
  full       Every test with many seeds, the add-on crates, then packaging and installing the tool
END
}

case $* in
'' | quick | full) tier=${1:-default} ;;
-h | --help) usage && exit 0 ;;
*) usage >&2 && exit 2 ;;
esac

step() {
    echo "==> $*"
    TIMEFORMAT="<== %0R s, and %0U + %0S s of processor time: $*"
    time "$@"
}

features=chrono,edge-nal,embassy-time,embedded-nal-async,http-example,log,rand_core

# Those that run on a console too.
runtime_suites=$(grep -l '^#!\[no_std\]' tests/*/main.rs | cut -d/ -f2 | grep -vx diagnostics | sed 's/^/--test /')

# Each suite and each of the tool's fixtures is a program to link, which takes most of the time. So the
# default tier runs only these suites on the ARM model, and leaves those of the tool's tests to `full`.
main_suites=(executor soundness sync)
slow_tool_tests=(
    building calibration checking console crashes debuggers heap manifest new stacks testing timeline tutorial
)

# These are only for the console, or have scripts of their own.
apart=(leveret-bench-programs leveret-egui egui-chat leveret-tls leveret-tls-bench)

# Always the same packages, or Cargo would choose other features for their dependencies and build
# those again, Unicorn among them.
workspace() {
    cargo "$1" --quiet --workspace "${apart[@]/#/--exclude=}" --features $features "${@:2}"
}

on_desktop() {
    LEVERET_SEEDS=$1 workspace test "${@:2}"
}

on_arm() {
    "$LEVERET_CLI" leveret test --features $features --seeds "$@" | grep -v ' \.\.\. ok$'
}

# The tests that need no build of their own.
on_desktop_prebuilt() {
    local suites=() folder
    for folder in tests/*/main.rs crates/*/tests/*/main.rs; do
        folder=$(basename "${folder%/main.rs}")
        case $folder in
        diagnostics | end_to_end | servers) ;;
        *) suites+=(--test "$folder") ;;
        esac
    done
    on_desktop "$1" --lib --bins "${suites[@]}"
}

quick_tests() {
    step on_desktop_prebuilt 1
    step on_desktop 1 --doc
}

desktop_tests() {
    # The tool's tests often wait for Cargo's lock or for a socket.
    local threads=--test-threads=$(($(getconf _NPROCESSORS_ONLN) + 2)) skipped=()
    if [ $tier != full ]; then
        skipped=("${slow_tool_tests[@]/#/--skip=}")
    fi
    step on_desktop 2 --test end_to_end -- "$threads" "${skipped[@]/%/::}"
    step on_desktop_prebuilt 2
    step on_desktop 2 --doc
    step tests/std.sh desktop
    LEVERET_OLD_3DS=1 step on_desktop 1 $runtime_suites
    # Diagnostics read the clock at each poll, so they get a run of their own.
    step on_desktop 1 --features diagnostics --test diagnostics
    step on_desktop 1 --features diagnostics --doc diagnostics
}

arm_tests() {
    if [ $tier = full ]; then
        step on_arm 2
        step on_arm 8 --features diagnostics --test diagnostics
    else
        for suite in "${main_suites[@]}"; do
            step on_arm 2 --test "$suite"
        done
        step "$target/debug/leveret-bench" --check --no-tls
    fi
}

many_seeds() {
    step on_desktop_prebuilt 8
    step on_desktop 100 --test soak
    step on_desktop 8 --test end_to_end random_settings
    for suite in base executor ipc reactor sync task thread time wait worker; do
        step on_arm 32 --test $suite
    done
    step on_arm 16 --test net threads::
    step on_arm 200 --test soak
    LEVERET_OLD_3DS=1 step on_arm 2
}

check_other_desktops() {
    for desktop in aarch64-apple-darwin x86_64-pc-windows-gnu; do
        rustup target add $desktop
        cargo check --quiet --target $desktop -p leveret -p cargo-leveret
    done
}

# A program for the console is linked on one core, so the two halves run side by side.
all_tests() {
    local log=$target/arm-tests.log arm desktop failed=()
    # Bash makes a job in the background ignore Ctrl-C, unless the job says otherwise.
    (trap - INT && arm_tests) >"$log" 2>&1 &
    arm=$!
    (trap - INT && desktop_tests) &
    desktop=$!
    wait $desktop || failed+=("on the desktop")
    wait $arm || failed+=("on the ARM model")
    cat "$log"
    if [ ${#failed[@]} -gt 0 ]; then
        printf 'error: a test failed %s\n' "${failed[@]}" >&2
        exit 1
    fi
    step tests/libctru.sh
}

if [ $tier != quick ]; then
    # Most of what these tiers build is built once, and both settings shorten that.
    export CARGO_INCREMENTAL=${CARGO_INCREMENTAL:-0} CARGO_PROFILE_DEV_DEBUG=${CARGO_PROFILE_DEV_DEBUG:-0}
fi

mkdir -p "${CARGO_TARGET_DIR:-target}"
target=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)
export LEVERET_CLI=$target/debug/cargo-leveret LEVERET_SIM_ARM=$target/debug/leveret-sim-arm
export LEVERET_WINDOW=0

step tests/setup.sh
step workspace build --all-targets
case $tier in
quick) quick_tests ;;
default) all_tests ;;
full)
    all_tests
    many_seeds
    step workspace test --test end_to_end -- --ignored window::
    step tests/std.sh full
    step tests/tls.sh full
    step "$target/debug/leveret-bench" --check
    step check_other_desktops
    step tests/packages.sh
    ;;
esac

echo "==> All tests of the $tier tier passed in $SECONDS s"
