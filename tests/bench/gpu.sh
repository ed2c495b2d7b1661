#!/bin/bash
# Prints gpu-doctor's figures beside gpu-baseline.cu's. It needs a GPU and nvcc 11.6 or later.
# Figures are medians. Pageable copies drift with the host's load, so the two programs take turns
# and the ratio is taken within each round.
#
#   tests/bench/gpu.sh [GPU-DOCTOR]
set -euo pipefail
export LC_ALL=C

top=$(cd "$(dirname "$0")/../.." && pwd)
doctor=${1:-$top/build/gpu-doctor}
readonly NBODY_ROUNDS=3 BANDWIDTH_ROUNDS=31
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

build_baseline() {
	nvcc -O3 -arch=native -I"$top" "$top/tests/bench/gpu-baseline.cu" "$@"
}

doctor_rates() {
	"$doctor" test --device 0 --json "$@" | sed -En 's/^ *"(.*_per_s)": ([0-9.]+),?$/\1 \2/p'
}

# rounds FILE NAME: prints that figure from each round.
rounds() {
	awk -v name="$2" '$1 == name { print $2 }' "$scratch/$1"
}

# quartile N: prints the Nth quartile of the numbers on standard input.
quartile() {
	sort -g | awk -v n="$1" '{ all[NR] = $1 } END { print all[int((NR + 1) * n / 4)] }'
}

# compare LABEL NAME BASELINE: prints one row of the table.
compare() {
	local ratios
	ratios=$(paste <(rounds doctor "$2") <(rounds "$3" "$2") | awk '{ print $1 / $2 }')
	printf '%-36s %10.1f %10.1f %7.3f  %.3f to %.3f\n' "$1" \
		"$(rounds doctor "$2" | quartile 2)" "$(rounds "$3" "$2" | quartile 2)" \
		"$(quartile 2 <<<"$ratios")" "$(quartile 1 <<<"$ratios")" "$(quartile 3 <<<"$ratios")"
}

build_baseline -o "$scratch/plain-program"
build_baseline -o "$scratch/fast-program" -use_fast_math
for ((round = 0; round < NBODY_ROUNDS; round++)); do
	doctor_rates --benchmark --bodies 256000 >>"$scratch/doctor"
	"$scratch/plain-program" nbody >>"$scratch/plain"
	"$scratch/fast-program" nbody >>"$scratch/fast"
done
for ((round = 0; round < BANDWIDTH_ROUNDS; round++)); do
	doctor_rates bandwidth >>"$scratch/doctor"
	"$scratch/plain-program" bandwidth >>"$scratch/plain"
done

printf '%-36s %10s %10s %7s  %s\n' "" gpu-doctor baseline ratio quartiles
compare "nbody, G interactions/s" g_interactions_per_s plain
compare "nbody, baseline with -use_fast_math" g_interactions_per_s fast
for copy in {pinned,pageable}_to_{device,host} on_device; do
	compare "${copy//_/ }, GB/s" "${copy}_gb_per_s" plain
done
