#!/bin/sh
# Makes the benchmark's chain anew. It is kept in files so that every run does the same work, and its
# key protects nothing. `NOW` in src/main.rs must lie within the new dates.
set -eu
cd "$(dirname "$0")"
trap 'rm -f ./*.pem ./*.key' EXIT

make() {
    name=$1 subject=$2
    shift 2
    openssl req -x509 -newkey rsa:2048 -nodes -keyout "$name.key" -subj "/CN=$subject" -days 36500 -out "$name.pem" "$@"
    openssl x509 -in "$name.pem" -outform der -out "$name.der"
}

make root root
make intermediate intermediate -CA root.pem -CAkey root.key
make leaf bench.invalid -CA intermediate.pem -CAkey intermediate.key \
    -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:bench.invalid
openssl rsa -in leaf.key -traditional -outform der -out leaf-key.der
