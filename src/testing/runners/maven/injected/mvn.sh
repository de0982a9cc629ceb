#!/bin/sh
# A shim that makes Maven compile afresh, test every module, and list the reports that it wrote.
here=${0%/*} program=mvn
. "$here/jvm.sh"

case ${GOALPOST_REPORTS:+reports},\ $*\  in
# A build that publishes must still stop at a failed test.
reports,*" install "* | reports,*" deploy "*) ;;
reports,*" test "* | reports,*" package "* | reports,*" verify "*) set -- -Dmaven.test.failure.ignore=true "$@" ;;
*) run_program "$@"; exit ;;
esac

# Prints the modules that the pom $1 always builds, which leaves out those in a comment or a profile.
list_modules() {
  awk 'BEGIN { RS = "<" }
    /^!--/ { comment = 1 }
    comment { if (/-->/) comment = 0; next }
    /^profiles>/ { profile = 1 }
    /^\/profiles>/ { profile = 0 }
    !profile && sub(/^module>[ \t\r\n]*/, "") { sub(/[ \t\r\n]*$/, ""); print }' "$1"
}

# Maven goes by the times of files, and keeps the classes and resources of a source file that is gone. The build below
# makes these folders again, in the folder $1 and its modules. One that holds a tracked file is not Maven's alone, and stays.
delete_classes() {
  [ -f "$1/pom.xml" ] || return
  for classes in "$1/target/classes" "$1/target/test-classes"; do
    if [ -d "$classes" ] && tracked=$(git ls-files -- "$classes" 2>/dev/null) && [ -z "$tracked" ]; then rm -rf "$classes"; fi
  done
  list_modules "$1/pom.xml" | while read -r module; do
    case $module in "" | . | ./ | *..*) ;; *) delete_classes "$1/$module" ;; esac
  done
}

# Only Maven knows which modules a build covers once an option chooses among them.
covers_every_module() {
  for option in "$@" ${MAVEN_ARGS-} $(cat .mvn/maven.config 2>/dev/null); do
    case $option in
    -fae | -ff | -fn) ;;
    -f* | --file* | -pl* | --projects* | -r | -rf* | --resume* | -N | --non-recursive) return 1 ;;
    esac
  done
}

if covers_every_module "$@"; then delete_classes .; fi

open_report maven
run_build '*-reports' --batch-mode --fail-at-end -Dsurefire.skipAfterFailureCount=0 "$@"
# Maven was told to ignore failed tests, so their exit code is put back.
if grep -Eq '^\[ERROR\].*There (are|were) test failures' "$report"; then code=1; fi
exit $code
