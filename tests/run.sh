#!/bin/bash
# Runs test programs that print TAP, in the order given, and ends on the totals.
set -euo pipefail

if (($# == 0)); then
	echo "usage: $0 PROGRAM..." >&2
	exit 2
fi

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

run_program() {
	local log started=$SECONDS
	log=$logs/log-${1//\//_}
	if ! "$1" </dev/null >"$log" 2>&1 && ! grep -q '^not ok' "$log"; then
		echo "not ok - $1 ended early" >>"$log"
	fi
	grep -Eq '^(not )?ok' "$log" || echo "not ok - $1 ran no test" >>"$log"
	if grep -q '^not ok' "$log"; then
		printf 'FAIL %s\n%s\n' "$1" "$(cat "$log")"
	else
		printf 'pass %s (%d s)\n' "$1" $((SECONDS - started))
		grep '^ok.*# SKIP' "$log" || true
	fi
}

# One more than there are cores, since a test often waits.
slots=$(($(nproc) + 1))
for program in "$@"; do
	while (($(jobs -rp | wc -l) >= slots)); do
		wait -n
	done
	run_program "$program" &
done
wait

awk '/^not ok/ { failed++ } /^ok/ { if (/# SKIP/) skipped++; else passed++ }
	END {
		printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
		exit failed > 0
	}' "$logs"/*
