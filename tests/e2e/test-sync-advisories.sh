#!/bin/bash
# `advisories: yes` in the lab's file.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/downloads.sh"
source "$TOP/tests/lib/sync.sh"
source "$TOP/tests/lib/advisories.sh"

set_up() {
	mkdir "$SHARED/nvidia"
	fixtures <<<"nvidia_site.add_driver('nvidia', '580.82.07')"
	make_bulletin "$SHARED/bulletins/2025/9001" 9001 2025-10-09 CVE-2025-1001:7:580.95.05
	offer_bulletins "$SHARED/nvidia" "$SHARED/bulletins"
}

start() {
	start_nvidia
	cp -a "$SHARED/bulletins" .
	write_lab_file "drivers: [580]" "nvswitch: no" "advisories: ${1:-yes}"
}

add_bulletin() {
	make_bulletin bulletins/2025/9002 9002 2025-12-01 "${1:-CVE-2025-1002:5:580.126.09}"
	offer_bulletins nvidia bulletins
}

test_a_locked_lab_still_learns_of_bulletins_in_both_channels() {
	start
	sync_to repo
	expect_contains "$output" "Published snapshot 1 to stable"
	expect_contains "$(catalog_of repo)" CVE-2025-1001
	sync_to repo
	expect_contains "$output" "Nothing changed: stable stays at snapshot 1"

	add_bulletin
	cp lab.lock earlier.lock
	sync_to repo --dry-run
	expect_contains "$output" "Would publish snapshot 2 to stable"
	expect_lacks "$(catalog_of repo)" CVE-2025-1002
	forget_requests
	sync_to repo --channel testing
	expect_equal "$(requests | wc -l)" 1
	expect_contains "$(catalog_of repo)" CVE-2025-1002
	expect_contains "$(catalog_of repo --channel testing)" CVE-2025-1002
	cmp lab.lock earlier.lock
}

test_without_the_key_nothing_is_fetched_and_the_table_stays() {
	start no
	repo_create repo
	gpu-stack audit --repo repo --import bulletins
	sync_to repo
	expect_no_match product-security server.log
	expect_contains "$(catalog_of repo)" CVE-2025-1001
	write_lab_file "advisories: bulletins/"
	expect_untouched repo "lab.yaml:1: advisories must be yes or no" run_sync repo
}

test_a_fix_is_published_though_the_bulletins_cannot_be_had() {
	local fault version=95
	start
	sync_to repo
	for fault in 404 500 page flip; do
		echo "product-security $fault" >faults
		release add_driver "'580.$((++version)).05'"
		expect_status 1 run_sync repo --update --retry-for 0
		expect_contains "$output" "the advisories stay as they are: " product-security "all else is done"
		expect_equal "$(offered repo)" "driver 580.$version.05"
		expect_contains "$(catalog_of repo)" CVE-2025-1001
	done
}

test_hosts_are_warned_though_the_rest_fails() {
	start
	sync_to repo
	add_bulletin
	write_lab_file "drivers: [999]" "advisories: yes"
	expect_status 1 run_sync repo --url http://127.0.0.1:1/new
	expect_contains "$(catalog_of repo)" CVE-2025-1002 "driver 580.82.07"
	expect_no_match -F 127.0.0.1:1/new repo/public/setup.sh
}

test_a_bulletin_that_is_not_understood_is_named_and_stops_no_timer() {
	start
	add_bulletin "CVE-2025-1002:5:soon:Linux(R580):Tesla"
	sync_to repo
	expect_contains "$output" "9002.json: bulletin 9002 is not fully understood"
}

test_a_killed_fetch_leaves_no_temporary_file() {
	start
	repo_create repo
	mkdir tmp
	echo 'GET hang' >faults
	in_background sync.log "${ISOLATED[@]}" env TMPDIR="$PWD/tmp" gpu-stack sync --repo repo lab.yaml
	wait_until sh -c 'test -s tmp/*/bulletins'
	kill -KILL "$BACKGROUND_PID"
	wait_until rmdir tmp
}

run_tests "$@"
