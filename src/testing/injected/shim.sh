# What the shims share. A shim is first on the PATH under the name of a program, and runs the real one.
# It sets $here to its own folder before it reads this file.

# $real_path is the PATH without the shims.
case $PATH in
*"$here:"*) real_path=${PATH%%"$here:"*}${PATH#*"$here:"} ;;
*) real_path=$PATH ;;
esac

# Makes the folder for one report of the runner $1, and sets $report to the file to write.
open_report() {
  folder=$(mktemp -d "$GOALPOST_REPORTS/$1.XXXXXX") || exit
  # In Git for Windows, only -W gives a path that Node can open.
  { pwd -W || pwd -P; } >"$folder/cwd" 2>/dev/null
  report=$folder/report
  # A runner that the tests themselves start is no part of the suite.
  unset GOALPOST_REPORTS
}

# For a shim that stays on the PATH of the program that it runs. That program may be a version manager, which would
# call the shim again for ever. So on the second call in one process, the shims are taken off the PATH.
avoid_loop() {
  if [ "${GOALPOST_CALLER-}" = "$0 $$" ]; then PATH=$real_path; fi
  export GOALPOST_CALLER="$0 $$"
}
