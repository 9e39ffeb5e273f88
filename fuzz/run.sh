#!/usr/bin/env bash
# Fuzzes the named targets, or all, one after another. It needs cargo-fuzz and a C++ compiler.
set -euo pipefail
cd "$(dirname "$0")/.."

# The sanitizer is unstable in rustc.
export RUSTC_BOOTSTRAP=1

for target in ${*:-$(cargo fuzz list)}; do
    cargo fuzz run --codegen-units 16 "$target" -- -max_total_time="${FUZZ_SECONDS:-120}" \
        -timeout=10 -rss_limit_mb=1024 -malloc_limit_mb=512 -max_len=8192 -len_control=0
done
