#!/bin/sh
# A shim that makes `bun test` run every test once and write JUnit XML. It stays on the PATH for the scripts of `bun run`.
here=${0%/*}
. "$here/shim.sh"
bun=${GOALPOST_PROGRAM:-$(PATH=$real_path && command -v bun)}
unset GOALPOST_PROGRAM
avoid_loop

# The subcommand is the first argument that is not an option.
for subcommand; do
  case $subcommand in -*) ;; *) break ;; esac
done
if [ "${subcommand-}" != test ] || [ -z "${GOALPOST_REPORTS-}" ]; then exec "$bun" "$@"; fi

open_report bun
# Each argument is shifted off, and appended again if it is kept. Our options go right after the subcommand.
previous= asked=
for argument; do
  shift
  case $subcommand,$previous,$argument in
  test,*,test) set -- "$@" test --reporter=junit "--reporter-outfile=$report" && subcommand= ;;
  *,--reporter-outfile,*) asked=$argument ;;
  *,--reporter,* | *,--bail,[0-9]*) ;;
  *)
    case $argument in
    --reporter-outfile=*) asked=${argument#*=} ;;
    --bail | --bail=* | --watch | -u | --update-snapshots | --reporter | --reporter=* | --reporter-outfile) ;;
    *) set -- "$@" "$argument" ;;
    esac
    ;;
  esac
  previous=$argument
done

PATH=$real_path "$bun" "$@"
code=$?
# The rest of the command may read the report that it asked for.
if [ -n "$asked" ] && [ -f "$report" ]; then cp "$report" "$asked"; fi
exit $code
