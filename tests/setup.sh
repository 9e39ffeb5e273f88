#!/usr/bin/env bash
# Installs what the tests need beside Rust: rust-src, gdb, what Unicorn is built with, an X server for
# the window, and servers for TLS.
set -euo pipefail

if [ ! -d "$(rustc --print sysroot)/lib/rustlib/src/rust/library/core" ]; then
    rustup component add rust-src
fi

missing=()
command -v cc >/dev/null || missing+=(build-essential)
command -v cmake >/dev/null || missing+=(cmake)
command -v curl >/dev/null || missing+=(curl)
command -v gdb-multiarch >/dev/null || missing+=(gdb-multiarch)
command -v openssl >/dev/null || missing+=(openssl)
python3 -c 'import ssl' 2>/dev/null || missing+=(python3)
command -v pkg-config >/dev/null || missing+=(pkg-config)
if command -v dpkg-query >/dev/null; then
    for package in evilwm libclang-dev libgl1-mesa-dri libxi6 libxkbcommon0 x11-apps xdotool xvfb; do
        dpkg-query --status $package >/dev/null 2>&1 || missing+=($package)
    done
    # Newer releases have renamed ALSA's library, and answer to its old name.
    /sbin/ldconfig -p | grep libasound.so.2 >/dev/null || missing+=(libasound2)
fi
[ ${#missing[@]} -gt 0 ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "error: install your system's equivalents of these Debian packages: ${missing[*]}" >&2
    exit 1
fi
as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" -eq 0 ] || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}"
