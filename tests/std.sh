#!/usr/bin/env bash
# Tests `leveret-std` on the ARM model. With `full`, also its advice, `cargo leveret test`, and egui.
# LEVERET_CLI and LEVERET_SIM_ARM name the built tool and model.
set -euo pipefail
cd "$(dirname "$0")/.."

target=${CARGO_TARGET_DIR:-$PWD/target}
export CARGO_TARGET_DIR=$target
export LEVERET_SIM_ARM=${LEVERET_SIM_ARM:-$target/debug/leveret-sim-arm}
cli=${LEVERET_CLI:-$target/debug/cargo-leveret}
tier=${1:-}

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

checks() { LEVERET_TEST=1 "$LEVERET_SIM_ARM" "$target/3dsx/checks.3dsx" -- "$@"; }

expect 0 'a heap that grows' -- "$cli" leveret build -p leveret-std --features checks --example checks
seeds=3
[ "$tier" != full ] || seeds=24
for ((seed = 0; seed < seeds; seed++)); do
    LEVERET_SEED=$seed expect 0 $'1 and 2\nall checks passed' -- checks
done
expect 101 "thread 'helper' panicked at" '3 hares' 'sdmc:/leveret/panic.txt' -- checks panic
expect 70 'overflowed its stack of 262144 bytes: raise `stack_size`' -- checks overflow
expect 101 'allocation of 200000000 bytes failed' 'bytes were refused' -- checks exhaust
expect 101 'this thread holds the `Mutex` already' -- checks relock
expect 7 'last words' -- checks exit
echo "std: ok"
[ "$tier" = full ] || exit 0

# All of this crate's code is for the console, where checking it needs `std` checked first.
RUSTC_BOOTSTRAP=1 RUSTFLAGS='--cfg leveret_std --cfg leveret_standalone' \
    cargo clippy --target-dir "$target/std-lint" -p leveret-std --lib --target armv6k-nintendo-3ds \
    -Zbuild-std=std,panic_abort --config 'profile.dev.panic="abort"' -- -D warnings

project=$target/tmp/std-project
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
    echo "#![cfg_attr(not(test), no_main)] $2 leveret::main!(app);" >"$project/src/main.rs"
    "$cli" leveret "$1" --manifest-path "$project"
}
expect 1 'write `use leveret_std as _;`' -- tool_on build 'fn app() {}'
expect 1 'this Rust version needs `chroot`' -- \
    tool_on build 'use leveret_std as _; fn app() { _ = std::os::unix::fs::chroot("a"); }'
expect 101 '65536  heap' 'the heap has 65536 bytes' -- tool_on run \
    'use leveret_std as _; leveret::heap!(65536);
     fn app() { println!("{}", leveret::diagnostics::report()); std::hint::black_box(vec![1_u8; 70000]); }'
expect 0 '1 passed' -- tool_on test \
    'use leveret_std as _; fn app() {} leveret::tests!(fn joins() { std::thread::spawn(|| ()).join().unwrap(); });'

"$cli" leveret build -p egui-chat
cargo test -p egui-chat -p leveret-egui
EGUI_CHAT_3DSX=$target/3dsx/egui-chat.3dsx cargo test -p egui-chat -p leveret-egui --test session
echo "egui: ok"
