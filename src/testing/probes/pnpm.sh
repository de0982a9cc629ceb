#!/bin/sh
# From version 12, pnpm does not test a package whose dependency has failed, even with --no-bail, unless it is unsorted.
here=${0%/*}
. "$here/stand-in.sh"
pnpm=${GOALPOST_PROGRAM:-$(PATH=$onward && command -v pnpm)}
unset GOALPOST_PROGRAM
leave_if_called_back
case " $* " in *" -r "* | *" -F "* | *" --recursive "* | *" recursive "* | *" --filter"*)
  case " $* " in *" test"* | *"test "* | *" t "*)
    case $(PATH=$onward "$pnpm" --version 2>/dev/null) in 1[2-9].* | [2-9][0-9].*) set -- --no-sort "$@" ;; esac ;;
  esac ;;
esac
exec "$pnpm" "$@"
