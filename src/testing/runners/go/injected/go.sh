#!/bin/sh
# A shim that makes `go test` skip its cache, go on after a failure, and write a JSON report.
here=${0%/*}
. "$here/shim.sh"
PATH=$real_path
go=${GOALPOST_PROGRAM:-go}
unset GOALPOST_PROGRAM

# Anything but a run of the tests goes straight to go. `go test -c` only compiles.
case " $* " in *" -c "*) exec "$go" "$@" ;; esac
case ${1-} in
-C | --C) subcommand=${3-} ;;
-C=* | --C=*) subcommand=${2-} ;;
*) subcommand=${1-} ;;
esac
if [ "$subcommand" != test ] || [ -z "${GOALPOST_REPORTS-}" ]; then exec "$go" "$@"; fi

# A relative path to go would not survive the change of folder below.
case $go in /*) ;; */*) go=$PWD/$go ;; esac

# Each argument is shifted off, and appended again if it is kept. The word `test` and -failfast are dropped. -C becomes
# a `cd`, so that the report knows its folder.
previous=
for argument; do
  shift
  case $subcommand,$previous,$argument in
  *,-C,* | *,--C,*) cd "$argument" || exit ;;
  *,"$previous",-C=* | *,"$previous",--C=*) cd "${argument#*=}" || exit ;;
  test,*,test) subcommand= ;;
  *,-C | *,--C | *,-failfast | *,--failfast | *,-failfast=true | *,-test.failfast) ;;
  *) set -- "$@" "$argument" ;;
  esac
  previous=$argument
done

case " $* ${GOFLAGS-} " in
*" -json "* | *" --json "*) format=json ;;
*" -v "* | *" --v "* | *" -v=true "*) format=long ;;
*) format=short ;;
esac
open_report go
"$go" test -json -count=1 -failfast=false "$@" >"$report" 2>"$report.stderr"
code=$?

# The rest of the command may read the output, so the report is printed in the format that was asked for. In the short
# format, a test's output is held back, and printed only if the test fails.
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
