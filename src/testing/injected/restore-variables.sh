#!/bin/sh
# A shim for a program that loads our reporter through a variable, for when a script has overwritten that variable.
here=${0%/*}
. "$here/shim.sh"
. "$here/variables"
avoid_loop
exec "$(PATH=$real_path && command -v "${0##*/}")" "$@"
