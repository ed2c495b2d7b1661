#!/bin/bash
# 200 seeded flips, truncations and deletions, after each of which real apt and dnf install.
# $DAMAGE_SEEDS chooses others, as "FIRST LAST".
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/damage.sh
source "$TOP/tests/lib/damage.sh"

set_up() {
	damage_set_up
}

# Nothing is left from the round before, so every index and package comes from ./repo.
both_install() {
	local MANAGER ROOT
	for MANAGER in apt dnf; do
		ROOT=${roots[$MANAGER]}
		in_root sh -c 'rm -rf /var/lib/apt/lists/*_* /var/cache/apt/archives/*.deb /var/cache/dnf/*'
		[[ $MANAGER == dnf ]] || client_refresh
		client_install gpu-stack-8.0-toolkit gpu-stack-8.0-cudnn6
		in_root test -x /usr/local/cuda-8.0/bin/nvcc -a -f /usr/local/cuda-8.0/lib64/libcudnn.so.6
		client_remove gpu-stack-8.0-toolkit gpu-stack-8.0-cudnn6
		in_root test ! -e /usr/local/cuda-8.0/bin/nvcc
	done
}

test_any_damage_is_found_and_repaired() {
	local manager seed
	local -A roots
	cp -a "$SHARED/sound" repo
	for manager in apt dnf; do
		ROOT_NAME=$manager client_create "$manager" repo
		roots[$manager]=$ROOT
	done
	# shellcheck disable=SC2086
	for seed in $(seq ${DAMAGE_SEEDS:-1 200}); do
		survive_damage "$seed" both_install
	done
	sort verdicts | uniq -c | tee "${DAMAGE_REPORT:-/dev/null}"
}

run_tests "$@"
