#!/bin/bash
# libFuzzer writes the files that gpu-doctor reads, for FUZZ_SECONDS.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/doctor.sh"

test_no_file_crashes_it() {
	local number=0 path
	make -s -C "$TOP" build/tests/fuzz-host
	make_cluttered_host
	find host -type f -size +0 | sort | nonempty >files
	mkdir corpus
	while read -r path; do
		printf '%b' "\\x$(printf %02x "$number")" | cat - "$path" >"corpus/$number"
		number=$((number + 1))
	done <files
	"$TOP/build/tests/fuzz-host" -max_total_time="${FUZZ_SECONDS:-60}" -max_len=16384 -timeout=20 \
		-artifact_prefix="$TOP/build/" corpus 2>&1 | tail -n 40 | tee "$TOP/build/fuzz-host.log"
}

run_tests "$@"
