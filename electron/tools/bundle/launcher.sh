#!/bin/bash
# Bash, because dash drops exported functions, such as a cluster's `module`, from the recorded program's environment.
symscope_self=${BASH_SOURCE[0]}
[[ -L $symscope_self ]] && symscope_self=$(command -p readlink -f -- "$symscope_self")
[[ $symscope_self == */* ]] || symscope_self=./$symscope_self
exec "${symscope_self%/*}/../lib/node" "${symscope_self%/*}/../dist/cli/symscope.js" "$@"
