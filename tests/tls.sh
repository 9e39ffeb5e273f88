#!/usr/bin/env bash
# Tests leveret-tls and the example `fetch` against real servers on loopback, on the desktop.
# With `full`, it also compiles the manual's snippets and runs the same tests on the ARM model.
set -euo pipefail
cd "$(dirname "$0")/.."

case $* in
'' | full) ;;
*) echo "Usage: tests/tls.sh [full]" >&2 && exit 2 ;;
esac

tests/setup.sh

# Always the same packages and features, so that each dependency is built once.
packages() {
    cargo "$1" --quiet -p leveret -p leveret-tls --features leveret/fetch-example,leveret-tls/reqwless "${@:2}"
}

packages build --example fetch --example probe
packages test --test servers

[ "$*" = full ] || exit 0

packages test --doc https

: "${LEVERET_CLI:?must name a build of cargo-leveret}" "${LEVERET_SIM_ARM:?must name a build of the ARM model}"
"$LEVERET_CLI" leveret build --example fetch --features fetch-example
"$LEVERET_CLI" leveret build -p leveret-tls --example probe --features leveret-tls/reqwless
TLS_TESTS_ON=arm packages test --test servers
