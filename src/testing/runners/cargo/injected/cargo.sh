#!/bin/sh
# A shim that makes `cargo test` run every target and name every test, and keeps its output as a report.
# `cargo nextest run` is only kept from stopping at a failure.
here=${0%/*}
. "$here/shim.sh"
PATH=$real_path
cargo=${GOALPOST_PROGRAM:-cargo}
unset GOALPOST_PROGRAM

# The subcommand is the first argument that is not an option, the value of one, or a +toolchain.
subcommand= previous=
for argument; do
  case $previous,$argument in
  --color,* | --config,* | -Z,* | -C,* | "$previous",[-+]*) previous=$argument ;;
  *) subcommand=$argument && break ;;
  esac
done

# Anything but a run of the tests goes straight to cargo.
case $subcommand,${GOALPOST_REPORTS:+reports},\ $*\  in
*" --no-run "* | *" --list "* | *" --max-fail"*) exec "$cargo" "$@" ;;
test,reports,* | t,reports,*) ;;
nextest,*" run "*) subcommand=run ;;
*) exec "$cargo" "$@" ;;
esac

# Each argument is shifted off, and appended again if it is kept. --no-fail-fast goes right after the subcommand, once.
# For `cargo test`, the options that change the form of the output are dropped.
awaited=$subcommand previous=
for argument; do
  shift
  case $subcommand,$argument in
  *,--fail-fast | *,--ff | *,--no-fail-fast | *,--nff) ;;
  *,"$awaited") set -- "$@" "$argument" --no-fail-fast && awaited=--no-fail-fast ;;
  run,*) set -- "$@" "$argument" ;;
  *,-q | *,--quiet | *,-v | *,-vv | *,--verbose | *,--nocapture | *,--no-capture | *,--color | *,--color=*) ;;
  *,--format | *,--format=* | *,--message-format | *,--message-format=*) ;;
  *) case $previous in --color | --format | --message-format) ;; *) set -- "$@" "$argument" ;; esac ;;
  esac
  previous=$argument
done
if [ "$subcommand" = run ]; then exec "$cargo" "$@"; fi

open_report cargo
unset RUST_TEST_NOCAPTURE
export CARGO_TERM_COLOR=never CARGO_TERM_QUIET=false CARGO_TERM_VERBOSE=false
"$cargo" "$@" >"$report" 2>&1
code=$?
cat "$report"
exit $code
