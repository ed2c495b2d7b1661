#!/bin/bash
# Real clients after an earlier release has published a date in the future, and `redate` has run.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/client.sh"
source "$TOP/tests/lib/release.sh"

set_up() {
	repo_make_downloads
	with_release repo_add origin cuda
}

clients_work_again() {
	cp -a "$SHARED/origin" repo
	client_create "$1" repo
	SOURCE_DATE_EPOCH=$((EPOCHSECONDS + 365 * 86400)) with_release repo_add repo cudnn5
	# apt before 1.6 takes the future index, and so does one whose clock was wrong too.
	if [[ $1 == apt ]]; then
		client_run update -o Acquire::Check-Date=false
	else
		capture client_refresh
	fi
	gpu-stack redate --repo repo
	repo_add repo cudnn6
	client_refresh
	if [[ $1 == apt ]]; then
		expect_error client_install gpu-stack-8.0-cudnn6
		in_root sh "$SETUP"
	fi
	client_install gpu-stack-8.0-cudnn5 gpu-stack-8.0-cudnn6
	expect_contains "$(client_packages gpu-stack-8.0-cudnn)" "gpu-stack-8.0-cudnn5 5.1.5"
	client_is_clean
}
for_each_manager clients_work_again apt dnf zypper

# Its rpm checks signatures with Sequoia, which minds their dates.
test_clients_work_again_with_a_current_rpm() {
	SUITE=trixie clients_work_again dnf
}

test_a_key_from_the_future_is_replaced() {
	with_clock +365d gpu-stack build --repo repo --accept-license "$(repo_download cuda)"
	with_clock +365d gpu-stack mirror --repo replica --key repo/public/gpu-stack.asc repo/public
	expect_status 1 gpu-stack key --repo other import repo/keys/*.asc
	expect_contains "$output" "made in the future"
	expect_untouched repo/keys "add --delete-key" gpu-stack redate --repo repo
	expect_status 0 gpu-stack redate --repo repo --delete-key
	expect_contains "$output" "a new key will sign"
	gpu-stack mirror --repo replica --key repo/public/gpu-stack.asc repo/public
	gpu-stack verify --repo replica
	apt_accepts "file:$PWD/replica/public" repo/public/gpu-stack.asc gpu-stack-8.0-runtime
}

run_tests "$@"
