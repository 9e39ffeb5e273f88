#!/usr/bin/env bash
# Plays programs in the window, on an X server that the tests start themselves.
# With `full`, it also checks the desktop side and the tool for macOS and Windows.
set -euo pipefail
cd "$(dirname "$0")/.."

case "${1:-}" in
'' | full) ;;
*) echo "usage: $0 [full]" >&2 && exit 2 ;;
esac

packages=(evilwm libgl1-mesa-dri libxi6 libxkbcommon0 x11-apps xdotool xvfb)
if command -v apt-get >/dev/null; then
    # Newer releases have renamed ALSA's library, and answer to its old name.
    /sbin/ldconfig -p | grep libasound.so.2 >/dev/null || packages+=(libasound2)
    if [ "$(dpkg-query --show --showformat '${db:Status-Status}\n' "${packages[@]}" 2>&1 | sort -u)" != installed ]; then
        as_root=(env DEBIAN_FRONTEND=noninteractive)
        [ "$(id -u)" -eq 0 ] || as_root=(sudo "${as_root[@]}")
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${packages[@]}"
    fi
elif ! command -v Xvfb >/dev/null; then
    echo "error: install your system's equivalents of these Debian packages: ${packages[*]} libasound2" >&2
    exit 1
fi

# The packages and features of tests/run.sh, so that nothing is built again.
features=chrono,edge-nal,embassy-time,embedded-nal-async,http-example,log,rand_core
workspace() {
    cargo "$1" --quiet --workspace --exclude leveret-bench-programs --features $features "${@:2}"
}
workspace build --bins --test end_to_end
workspace test --test end_to_end -- --ignored window::

if [ "${1:-}" = full ]; then
    for target in aarch64-apple-darwin x86_64-pc-windows-gnu; do
        rustup target add $target
        cargo check --quiet --target $target -p leveret -p cargo-leveret
    done
fi
