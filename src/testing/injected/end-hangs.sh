#!/bin/sh
# Ends tests that hang. For as long as the process $1 lives, it kills the innermost of its descendants every $2 seconds.
# Their runner then reports a crash, and goes on.
command -v pgrep >/dev/null || exit

end_innermost() {
  for child in $(pgrep -P "$1"); do
    if pgrep -P "$child" >/dev/null; then (end_innermost "$child"); else kill -KILL "$child"; fi
  done
}

waited=0
while sleep 1 && kill -0 "$1"; do
  waited=$((waited + 1))
  [ $((waited % $2)) -ne 0 ] || end_innermost "$1"
done
