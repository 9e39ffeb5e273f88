#!/usr/bin/env bash
# Tests `leveret-std`, once tests/run.sh has built the workspace. With `desktop` it tests only there.
# With `full` it goes on to the ARM model, the tool's advice, a new project, and egui.
set -euo pipefail
cd "$(dirname "$0")/.."

target=${CARGO_TARGET_DIR:-$PWD/target}
export CARGO_TARGET_DIR=$target
export LEVERET_SIM_ARM=${LEVERET_SIM_ARM:-$target/debug/leveret-sim-arm}
cli=${LEVERET_CLI:-$target/debug/cargo-leveret}
tier=${1:?give desktop or full}

# expect STATUS PHRASE... -- COMMAND...
expect() {
    local wanted=$1 status=0 phrases=() printed
    shift
    while [ "$1" != -- ]; do phrases+=("$1"); shift; done
    shift
    printed=$("$@" 2>&1) || status=$?
    for phrase in "${phrases[@]}"; do
        if [ "$status" != "$wanted" ] || [[ $printed != *"$phrase"* ]]; then
            printf '%s\nerror: `%s` ended with %s; wanted %s and "%s"\n' \
                "$printed" "$*" "$status" "$wanted" "$phrase" >&2
            exit 1
        fi
    done
}

card=$target/tmp/std-card

# Runs the checks, which must leave their diary whole however they end.
checks() {
    local status=0
    rm -rf "$card" && mkdir -p "$card"
    LEVERET_SDMC=$card timeout 300 "${program[@]}" "$@" || status=$?
    [ "$(cat "$card/diary.txt")" = 'kept to the end' ] || return 1
    return $status
}

# check_everywhere SEEDS
check_everywhere() {
    for ((seed = 0; seed < $1; seed++)); do
        LEVERET_SEED=$seed expect 0 $'1 and 2\nall checks passed' -- checks
    done
    expect 101 "'helper' panicked at" '3 hares' -- checks panic
    RUST_BACKTRACE=1 expect 101 'allocation of 200000000 bytes failed' 'bytes were refused' -- checks exhaust
    expect 7 'last words' -- checks exit
    expect 3 '' -- checks exit-twice
}

if [ "$(uname)" = Linux ]; then
    program=("$target/debug/examples/checks")
    check_everywhere 3
    echo "std on the desktop: ok"
fi
[ "$tier" = full ] || exit 0

expect 0 'a heap that grows' -- "$cli" leveret build -p leveret-std --example checks
program=("$LEVERET_SIM_ARM" "$target/3dsx/checks.3dsx" --)
check_everywhere 24
expect 101 'sdmc:/leveret/panic.txt' -- checks panic
expect 70 'overflowed its stack of 262144 bytes: raise `stack_size`' -- checks overflow
expect 101 'this thread holds the `Mutex` already' -- checks relock
echo "std on the ARM model: ok"

# Checking this crate's code for the console needs `std` checked first.
RUSTC_BOOTSTRAP=1 RUSTFLAGS='--cfg leveret_std --cfg leveret_standalone' \
    cargo clippy --target-dir "$target/std-lint" -p leveret-std --lib --target armv6k-nintendo-3ds \
    -Zbuild-std=std,panic_abort --config 'profile.dev.panic="abort"' -- -D warnings

# Outside the workspace, which `cargo new` would join.
project=$(mktemp -d)/std-project
trap 'rm -rf "${project%/*}"' EXIT
mkdir -p "$project/src"
cp Cargo.lock "$project"
cat >"$project/Cargo.toml" <<EOF
[workspace]
[package]
name = "std-project"
edition = "2024"
[dependencies]
leveret = { path = "$PWD", features = ["diagnostics"] }
leveret-std.path = "$PWD/crates/std"
EOF
# tool_on COMMAND SOURCE
tool_on() {
    echo "$2" >"$project/src/main.rs"
    "$cli" leveret "$1" --manifest-path "$project"
}
main='leveret_std::main!(app);'
expect 1 'call `leveret_std::main!` in its place' -- tool_on build '#![no_main] fn app() {} leveret::main!(app);'
expect 1 'leave out `no_main`' -- tool_on build "#![no_main] fn app() {} $main"
expect 1 'write `use leveret_std as _;`' -- tool_on test 'fn main() {} leveret::tests!(fn passes() {});'
expect 1 'this Rust version needs `chroot`' -- \
    tool_on build 'fn app() { _ = std::os::unix::fs::chroot("a"); }'"$main"
expect 101 '65536  heap' 'the heap has 65536 bytes' -- tool_on run \
    'leveret::heap!(65536);
     fn app() { println!("{}", leveret::diagnostics::report()); std::hint::black_box(vec![1_u8; 70000]); }'"$main"

rm -rf "$project"
"$cli" leveret new --std "$project"
(
    cd "$project"
    cp "$OLDPWD/Cargo.lock" .
    LEVERET_INPUT='1s press A; 2s press START' expect 0 'hop 1' -- "$cli" leveret run
    LEVERET_INPUT='1s press A; 2s press START' expect 0 'hop 1' -- cargo run
    mkdir tests
    cat >tests/threads.rs <<'EOF'
use leveret_std as _;
leveret::tests!(fn joins() { std::thread::spawn(|| leveret::println!("hop")).join().unwrap(); });
EOF
    expect 0 'makes_one_hop ... ok' 'joins ... ok' -- "$cli" leveret test
    expect 0 'makes_one_hop ... ok' 'joins ... ok' -- cargo test
)

"$cli" leveret build -p egui-chat
cargo test -p egui-chat -p leveret-egui
EGUI_CHAT_3DSX=$target/3dsx/egui-chat.3dsx cargo test -p egui-chat -p leveret-egui --test session
echo "egui: ok"
