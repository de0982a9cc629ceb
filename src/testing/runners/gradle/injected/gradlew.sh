#!/bin/sh
# The shim of the wrapper script, whose path is in GOALPOST_PROGRAM.
export GOALPOST_PROGRAM="${GOALPOST_PROGRAM:-./gradlew}"
exec sh "${0%/*}/gradle.sh" "$@"
