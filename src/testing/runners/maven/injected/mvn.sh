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

# Maven goes by the times of files, and keeps the classes and resources of a source file that is gone. The build below
# makes these folders again. One that holds a tracked file is not Maven's alone, and stays.
git -c core.quotePath=false ls-files -co --exclude-standard -- pom.xml '*/pom.xml' 2>/dev/null | while read -r pom; do
  for classes in "${pom%pom.xml}target/classes" "${pom%pom.xml}target/test-classes"; do
    if [ -d "$classes" ] && [ -z "$(git ls-files -- "$classes")" ]; then rm -rf "$classes"; fi
  done
done

open_report maven
run_build '*-reports' --batch-mode --fail-at-end -Dsurefire.skipAfterFailureCount=0 "$@"
# Maven was told to ignore failed tests, so their exit code is put back.
if grep -Eq '^\[ERROR\].*There (are|were) test failures' "$report"; then code=1; fi
exit $code
