#!/bin/sh
# Makes `go test` run afresh and to its end, and write a report.
here=${0%/*}
. "$here/stand-in.sh"
PATH=$onward go=${GOALPOST_PROGRAM:-go}
unset GOALPOST_PROGRAM
case " $* " in *" -c "*) exec "$go" "$@" ;; esac
case ${1-} in -C | --C) verb=${3-} ;; -C=* | --C=*) verb=${2-} ;; *) verb=${1-} ;; esac
[ "$verb" = test ] && [ -n "${GOALPOST_REPORTS-}" ] || exec "$go" "$@"

case $go in /*) ;; */*) go=$PWD/$go ;; esac
previous= format=short
for argument; do
  shift
  case $verb,$previous,$argument in
  *,-C,* | *,--C,*) cd "$argument" || exit ;;
  *,"$previous",-C=* | *,"$previous",--C=*) cd "${argument#*=}" || exit ;;
  test,*,test) verb= ;;
  *,-C | *,--C | *,-failfast | *,--failfast | *,-failfast=true | *,-test.failfast) ;;
  *) set -- "$@" "$argument" ;;
  esac
  previous=$argument
done
case " $* ${GOFLAGS-} " in *" -json "* | *" --json "*) format=json ;; *" -v "* | *" --v "* | *" -v=true "*) format=long ;; esac
open_report go
"$go" test -json -count=1 -failfast=false "$@" >"$report" 2>"$report.stderr"
code=$?

# A filter after the command gets what go would have printed.
awk -v format=$format '
function field(name) {
  return match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*\"") ? substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 5) : ""
}
format == "json" || !/^[{]/ { print; next }
{
  text = field("Output"); test = field("Test"); key = field("Package") " " test
  gsub(/\\\\/, "\001", text); gsub(/\\n/, "\n", text); gsub(/\\t/, "\t", text); gsub(/\\"/, "\"", text)
  gsub(/\\u003c/, "<", text); gsub(/\\u003e/, ">", text); gsub(/\\u0026/, "\\&", text); gsub(/\001/, "\\", text)
  if (format == "long" || (test == "" && text != "PASS\n")) printf "%s", text
  else if (test != "" && text !~ /^=== /) held[key] = held[key] text
  if (field("Action") == "fail") printf "%s", held[key]
}' "$report"
cat "$report.stderr" >&2
exit $code
