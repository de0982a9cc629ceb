#!/bin/sh
# A shim that makes Gradle run every test task, even one that is up to date, and list the reports that it wrote.
here=${0%/*} program=gradle
. "$here/jvm.sh"

case ${GOALPOST_REPORTS:+reports},\ $*\  in
reports,*[\ :]test\ * | reports,*Test\ * | reports,*[\ :]check\ * | reports,*[\ :]build\ *) ;;
*) run_program "$@"; exit ;;
esac

# Each argument is shifted off, and appended again if it is kept.
for argument; do
  shift
  case $argument in
  --fail-fast | -t | --continuous | --continue | --console=*) ;;
  *) set -- "$@" "$argument" ;;
  esac
done

open_report gradle
run_build test-results --init-script "$here/goalpost.init.gradle" --continue --console=plain "$@"
exit $code
