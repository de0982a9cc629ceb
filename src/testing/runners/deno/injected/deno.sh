#!/bin/sh
# A shim that makes `deno test` run every test once and write JUnit XML, also inside a task.
here=${0%/*}
. "$here/shim.sh"
deno=${GOALPOST_PROGRAM:-$(PATH=$real_path && command -v deno)}
unset GOALPOST_PROGRAM
avoid_loop
if [ -z "${GOALPOST_REPORTS-}" ]; then exec "$deno" "$@"; fi
export NO_COLOR=1

# In a task, `deno` means the running program and never this shim. So the task's text is given to the same shell of
# Deno's, with the shim's own name in it, after the tasks that it depends on.
if [ "${1-}" = task ] && [ $# -ge 2 ]; then
  listed=$("$deno" task 2>&1 | awk -v name="$2" '/^- / { found = $2 == name; next } found && sub(/^    /, "") && !/^\/\//')
  case $listed in *"deno test"* | *"deno task"* | *"depends on: "*) ;; *) exec "$deno" "$@" ;; esac
  set -f
  for dependency in $(printf '%s\n' "$listed" | sed -n 's/^depends on: //p' | tr -d ,); do
    sh "$here/deno.sh" task "$dependency" || exit
  done
  text=$(printf '%s\n' "$listed" | sed -E '/^depends on: /d; s/(^|[ (;&|])deno (test|task)/\1deno.sh \2/g')
  shift 2
  if [ -z "$text" ]; then exit 0; fi
  exec "$deno" task --eval "$text" "$@"
fi
if [ "${1-}" != test ]; then exec "$deno" "$@"; fi

# Each argument is shifted off, and appended again if it is kept.
shift
previous= asked=
for argument; do
  shift
  case $argument in
  --junit-path=*) asked=${argument#*=} ;;
  --junit-path | --fail-fast | --fail-fast=* | --watch | --watch=*) ;;
  *) if [ "$previous" = --junit-path ]; then asked=$argument; else set -- "$@" "$argument"; fi ;;
  esac
  previous=$argument
done

open_report deno
PATH=$real_path RUST_BACKTRACE=0 "$deno" test "--junit-path=$report" "$@" >"$report.output" 2>&1
code=$?
cat "$report.output"
# The rest of the command may read the report that it asked for.
if [ "$asked" = - ]; then cat "$report"; elif [ -n "$asked" ] && [ -f "$report" ]; then cp "$report" "$asked"; fi
exit $code
