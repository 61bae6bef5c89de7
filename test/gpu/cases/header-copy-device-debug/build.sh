#!/bin/sh
# header-copy-per-file built with -G, whose code does not show which constants it reads.
set -eu
name=header-copy-device-debug
mkdir -p "${1:?usage: build.sh OUTDIR}"
out=$(cd "$1" && pwd)
# Device debug information keeps the folder's name, and recordings must not name this checkout.
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
cp "$(dirname "$0")"/../header-copy-per-file/*.[ch]* "$tmp"
cd "$tmp"
flags="-arch=sm_90 -g -G -Xcompiler=-fdebug-prefix-map=$PWD=."
nvcc $flags main.cu trip.cu -o "$out/$name-broken"
nvcc $flags -DFIXED main.cu trip.cu -o "$out/$name-fixed"
