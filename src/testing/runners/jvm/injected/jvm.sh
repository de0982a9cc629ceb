# What the shims of Maven and Gradle share. A shim sets $here and $program before it reads this file.
. "$here/shim.sh"
PATH=$real_path
program=${GOALPOST_PROGRAM:-$program}
unset GOALPOST_PROGRAM

run_program() {
  if [ -f "$program" ] && [ ! -x "$program" ]; then sh "$program" "$@"; else "$program" "$@"; fi
}

# Runs the build and sets $code. The output becomes the report, and beside it are listed the JUnit files that this
# very run wrote in a folder that matches $1.
run_build() {
  reports_folder=$1
  shift
  run_program "$@" >"$report" 2>&1
  code=$?
  cat "$report"
  find . \( -name .git -o -name node_modules \) -prune -o \
    -path "*/$reports_folder/*" -name 'TEST-*.xml' -newer "$folder/cwd" -print >"$report.files" 2>/dev/null
}
