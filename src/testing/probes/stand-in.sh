# What the stand-ins share. Each is first on the PATH, under the name of the program that it stands in for.
case $PATH in
*"$here:"*) onward=${PATH%%"$here:"*}${PATH#*"$here:"} ;;
*) onward=$PATH ;;
esac

# Sets $report. A runner that the tests themselves start is no part of the suite.
open_report() {
  folder=$(mktemp -d "$GOALPOST_REPORTS/$1.XXXXXX") || exit
  # In Git for Windows, only -W gives a path that Node can open.
  { pwd -W || pwd -P; } >"$folder/cwd" 2>/dev/null
  report=$folder/report
  unset GOALPOST_REPORTS
}

# For a stand-in that stays on the PATH of the scripts that its program runs. A version manager may hand the call back.
leave_if_called_back() {
  [ "${GOALPOST_CALLER-}" != "$0 $$" ] || PATH=$onward
  export GOALPOST_CALLER="$0 $$"
}
