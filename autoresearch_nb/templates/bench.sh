#!/usr/bin/env bash
# One sample per process. Fill in the two marked functions.
set -euo pipefail

make_input() {
  # EDIT: print realistic input for the seed $1. Give the holdout other input, no smaller.
  local size=20000
  [ "${AUTORESEARCH_SCENARIO:-main}" = main ] || size=50000
  awk -v seed="$1" -v size="$size" 'BEGIN { srand(seed); while (size--) print int(rand() * 1e6) }'
}

target() {
  # EDIT: run the program that should get faster, on the file $1.
  echo "Fill in make_input and target in bench.sh." >&2; return 1
}

timed() { # sets `took` to the microseconds that target takes
  if [ -n "${EPOCHREALTIME:-}" ]; then
    local start=${EPOCHREALTIME/[.,]/}
    target "$1"
    took=$(( ${EPOCHREALTIME/[.,]/} - start ))
  else # before bash 5, as on macOS, the clock counts whole milliseconds
    local TIMEFORMAT=%3R
    { time target "$1" 2>&3; } 3>&2 2> "$work/time"
    took=$(( 10#$(tr -dc 0-9 < "$work/time") * 1000 ))
  fi
}

work=$(mktemp -d "${TMPDIR:-/tmp}/bench.XXXXXX")
trap 'rm -rf "$work"' EXIT
times=()
for repeat in 0 1 2 3 4 5; do # the first is the warm-up, and the cold metric
  make_input $(( ${AUTORESEARCH_SEED:-1} % 100000000 * 6 + repeat )) > "$work/input" # fresh each time
  timed "$work/input" >> "$work/output"
  times[repeat]=$took
done
echo "METRIC time_ms=$(( (times[1] + times[2] + times[3] + times[4] + times[5]) / 5 ))e-3"
echo "METRIC cold_ms=${times[0]}e-3"
echo "METRIC repeats=5"
echo "METRIC output_crc=$(cksum < "$work/output" | cut -d' ' -f1)"
