#!/bin/sh
# Makes `cargo test` run every target and name every test, and keeps nextest from stopping at a failure.
here=${0%/*}
. "$here/stand-in.sh"
PATH=$onward cargo=${GOALPOST_PROGRAM:-cargo}
unset GOALPOST_PROGRAM

verb= previous=
for argument; do
  case $previous,$argument in
  --color,* | --config,* | -Z,* | -C,* | "$previous",[-+]*) previous=$argument ;;
  *) verb=$argument && break ;;
  esac
done
case $verb,${GOALPOST_REPORTS:+reports},\ $*\  in
*" --no-run "* | *" --list "* | *" --max-fail"*) exec "$cargo" "$@" ;;
test,reports,* | t,reports,*) ;;
nextest,*" run "*) verb=run ;;
*) exec "$cargo" "$@" ;;
esac

awaited=$verb previous=
for argument; do
  shift
  case $verb,$argument in
  *,--fail-fast | *,--ff | *,--no-fail-fast | *,--nff) ;;
  *,"$awaited") set -- "$@" "$argument" --no-fail-fast && awaited=--no-fail-fast ;;
  run,*) set -- "$@" "$argument" ;;
  *,-q | *,--quiet | *,-v | *,-vv | *,--verbose | *,--nocapture | *,--no-capture | *,--color | *,--color=*) ;;
  *,--format | *,--format=* | *,--message-format | *,--message-format=*) ;;
  *) case $previous in --color | --format | --message-format) ;; *) set -- "$@" "$argument" ;; esac ;;
  esac
  previous=$argument
done
[ "$verb" != run ] || exec "$cargo" "$@"

open_report cargo
unset RUST_TEST_NOCAPTURE
export CARGO_TERM_COLOR=never CARGO_TERM_QUIET=false CARGO_TERM_VERBOSE=false
"$cargo" "$@" >"$report" 2>&1
code=$?
cat "$report"
exit $code
