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

# Maven goes by the times of files, so it may keep a class that was compiled against other code. An old date makes it
# compile each one again, and takes nothing away. A class below src is a resource, and no output.
git ls-files -z --others -- ':/*.class' ':(top,exclude,glob)**/src/main/**' ':(top,exclude,glob)**/src/test/**' 2>/dev/null |
  xargs -0 touch -c -h -t 198001020000 2>/dev/null

open_report maven
run_build '*-reports' --batch-mode --fail-at-end -Dsurefire.skipAfterFailureCount=0 "$@"
# Maven was told to ignore failed tests, so their exit code is put back.
if grep -Eq '^\[ERROR\].*There (are|were) test failures' "$report"; then code=1; fi
exit $code
