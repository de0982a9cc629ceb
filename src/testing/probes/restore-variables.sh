#!/bin/sh
# Stands in for a program that loads a probe through a variable, when a script overwrites that variable.
here=${0%/*}
. "$here/stand-in.sh"
. "$here/variables"
leave_if_called_back
exec "$(PATH=$onward && command -v "${0##*/}")" "$@"
