#!/bin/sh
# While the process $1 lasts, kills its innermost processes every $2 seconds. Their runner reports that as a crash.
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
