#!/usr/bin/env bash
# Installs the tool outside the checkout, from the packages and from a git URL. Each must then make
# a project that runs, passes its test and builds at once.
set -euo pipefail
cd "$(dirname "$0")/.."

# The oldest compiler that the whole suite has passed on. Change it only after such a run.
tested_rust=1.95

libraries=(leveret leveret-elf leveret-romfs leveret-sim leveret-std leveret-window)
published=("${libraries[@]}" leveret-egui leveret-tls leveret-sim-arm cargo-leveret)

fail() {
    echo "error: $*" >&2
    exit 1
}

# Shows what a command prints, and fails unless the text is in it.
prints() {
    local text=$1 printed
    shift
    printed=$("$@") || fail "\`$*\` failed: $printed"
    echo "$printed"
    grep --quiet --fixed-strings -- "$text" <<<"$printed" || fail "\`$*\` did not print: $text"
}

check_minimum_rust() {
    local claims compiler
    claims=$(git grep --no-color -h '^rust-version = ' -- '*Cargo.toml' | sort -u)
    [ "$claims" = "rust-version = \"$tested_rust\"" ] ||
        fail "Rust $tested_rust is the tested minimum, but the manifests say: $claims"
    compiler=$(rustc --version)
    case $compiler in
    "rustc $tested_rust."*) echo "This run tests the minimum Rust version, $tested_rust" ;;
    *) echo "This run does not test the minimum Rust version, $tested_rust: it uses $compiler" ;;
    esac
}

# Takes the folder to work in, what the project must depend on, and the source for `cargo install`.
try_the_tool() (
    local folder=$1 dependency=$2
    shift 2
    cd "$folder"
    cargo install --quiet --debug --locked --root tool "$@"
    # Cargo looks for subcommands in its own home first, unless PATH gives that a place.
    PATH=$PWD/tool/bin:$PATH:$cargo_home/bin

    cargo leveret new "My Game"
    cd "My Game"
    prints "$dependency" grep '^leveret' Cargo.toml
    export LEVERET_INPUT='1s press A; 2s press START'
    prints 'hop 1' cargo run --quiet
    prints 'ok. 1 passed' env -u LEVERET_INPUT cargo test --quiet
    rm -f "$CARGO_TARGET_DIR/3dsx/my-game.3dsx"
    cargo leveret build
    prints 3DSX head -c 4 "$CARGO_TARGET_DIR/3dsx/my-game.3dsx"
    if [ -n "${LEVERET_SIM_ARM:-}" ]; then
        prints 'hop 1' cargo leveret run
    fi

    cd ..
    cargo leveret new --std roomy
    cd roomy
    prints 'hop 1' cargo run --quiet
    cargo leveret check
)

try_the_packages() (
    local folder=$scratch/packages version name
    version=$(cargo pkgid --package leveret | sed 's/.*[#@]//')
    # They are built below, unpacked, so Cargo need not build them too.
    cargo package --quiet --no-verify --allow-dirty "${published[@]/#/--package=}"

    # The unpacked packages stand in for the registry's.
    mkdir -p "$folder/.cargo"
    cd "$folder"
    echo '[patch.crates-io]' >.cargo/config.toml
    for name in "${published[@]}"; do
        tar -xzmf "$CARGO_TARGET_DIR/package/$name-$version.crate"
        mv "$name-$version" "$name"
        grep --quiet --ignore-case license "$name"/LICENSE* || fail "$name has no licence text"
    done
    for name in "${libraries[@]}"; do
        echo "$name.path = '$name'" >>.cargo/config.toml
    done
    export CARGO_NET_OFFLINE=true

    # Optimised, as `cargo leveret run` builds it, so that the two share Unicorn.
    (cd leveret-sim-arm && cargo check --quiet --release)
    (cd cargo-leveret && cargo update --quiet --workspace)
    try_the_tool "$folder" "leveret = \"$version\"" --path cargo-leveret
)

try_a_git_url() (
    # The files as they are now, whether committed or not.
    mkdir "$repository" "$scratch/git"
    git ls-files -z --cached --others --exclude-standard |
        tar -c --null --ignore-failed-read --files-from - | tar -x -C "$repository"
    cd "$repository"
    git init --quiet
    git add --all
    git -c user.name=test -c user.email=test@example.org -c commit.gpgsign=false \
        commit --quiet --no-verify --message 'A copy'
    local url=file://$repository
    try_the_tool "$scratch/git" "git = \"$url\", rev = \"$(git rev-parse HEAD)\"" \
        --git "$url" cargo-leveret
)

# One target directory for all, so that the dependencies and `core` are built once.
mkdir -p "${CARGO_TARGET_DIR:-target}"
CARGO_TARGET_DIR=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)
export CARGO_TARGET_DIR CARGO_INCREMENTAL=0

scratch=$(mktemp -d)
repository=$scratch/leveret-${scratch##*.}
cargo_home=${CARGO_HOME:-$HOME/.cargo}
# Cargo names its copies of a repository after the URL's last part.
trap 'rm -rf "$scratch" "$cargo_home"/git/{db,checkouts}/"${repository##*/}"-*' EXIT

check_minimum_rust
cargo fetch --quiet
try_the_packages
try_a_git_url
