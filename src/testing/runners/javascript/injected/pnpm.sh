#!/bin/sh
# A shim that adds --no-sort when pnpm 12 or later tests several packages. Without it, pnpm leaves out a package whose
# dependency has failed, even with --no-bail.
here=${0%/*}
. "$here/shim.sh"
pnpm=${GOALPOST_PROGRAM:-$(PATH=$real_path && command -v pnpm)}
unset GOALPOST_PROGRAM
avoid_loop
case " $* " in *" -r "* | *" -F "* | *" --recursive "* | *" recursive "* | *" --filter"*)
  case " $* " in *" test"* | *"test "* | *" t "*)
    case $(PATH=$real_path "$pnpm" --version 2>/dev/null) in 1[2-9].* | [2-9][0-9].*) set -- --no-sort "$@" ;; esac ;;
  esac ;;
esac
exec "$pnpm" "$@"
