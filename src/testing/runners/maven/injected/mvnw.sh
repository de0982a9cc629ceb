#!/bin/sh
# The shim of the wrapper script, whose path is in GOALPOST_PROGRAM.
export GOALPOST_PROGRAM="${GOALPOST_PROGRAM:-./mvnw}"
exec sh "${0%/*}/mvn.sh" "$@"
