#!/bin/bash
# `gpu-stack sync` reads what has arrived while it fetches the rest.
# shellcheck disable=SC2119
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/downloads.sh"
source "$TOP/tests/lib/sync.sh"

readonly FIRST='GET.*535.261.03.run$' LAST='GET.*nsight_compute.*xz'

set_up() {
	fixtures <<-'EOF'
		from nvidia_site import *
		add_cuda("nvidia", "12.9.0")
		for version in "535.261.03", "580.82.07":
		    add_driver("nvidia", version)
	EOF
}

start_lab() {
	start_nvidia
	write_lab_file 'drivers: [535, 580]' 'stacks: [12.9]'
}

# has_read REPO COUNT: so many downloads are being read, or wait to be taken into the store.
has_read() {
	local packs=("$1"/store/packs/.partial-*.pack)
	((${#packs[@]} >= $2))
}

# sync_without REPO REGEX: starts a sync, and waits until it reads the seven other downloads.
sync_without() {
	echo "$2 hold" >faults
	repo_create "$1"
	in_background "$1.log" "${ISOLATED[@]}" gpu-stack sync --repo "$1" --accept-license lab.yaml
	wait_until has_read "$1" 7
	[[ ! -e $1/public && ! -e $1/licences ]]
}

expect_one_more_fetch() {
	: >faults
	forget_requests
	sync_to repo
	expect_equal "$(requests | grep -cE '^GET .*\.(xz|run) ')" 1
	expect_equal "$(find repo -name '.partial-*' -o -name .incoming)" ""
	gpu-stack verify --repo repo
}

test_the_order_of_arrival_changes_nothing() {
	start_lab
	sync_to prompt
	sync_without repo "$FIRST"
	: >faults
	wait "$BACKGROUND_PID"
	expect_same "$(tree_state repo/{public,store/packs})" "$(tree_state prompt/{public,store/packs})"
	expect_same "$(grep -E '\.(run|xz): [A-Z]' repo.log)" "$(grep -E '\.(run|xz): [A-Z]' <<<"$output")"
}

test_a_late_failure_keeps_only_the_fetched_files() {
	local status=0
	start_lab
	sync_without repo "$FIRST"
	echo "$FIRST flip" >faults.new
	mv faults.new faults
	wait "$BACKGROUND_PID" || status=$?
	expect_equal "$status" 1
	expect_contains "$(<repo.log)" "535.261.03.run: its SHA-256 is "
	expect_equal "$(find repo -name '*.pack')" ""
	expect_one_more_fetch
}

test_a_kill_while_reading_loses_no_download() {
	start_lab
	sync_without repo "$LAST"
	kill -KILL "$BACKGROUND_PID"
	wait "$BACKGROUND_PID" || true
	expect_one_more_fetch
}

test_a_download_with_a_wrong_digest_is_never_read() {
	start_lab
	echo 'GET.*\.(run|xz)$ flip' >faults
	expect_status 1 run_sync repo
	expect_contains "$output" "its SHA-256 is "
	[[ ! -e repo/store/packs ]]
}

test_one_that_outweighs_the_rest_has_the_link_to_itself() {
	start_lab
	head -c 100000 /dev/zero | tee -a nvidia/*/compute/cuda/redist/libcublas/*/*.xz >/dev/null
	release add_cuda '"12.9.0"'
	echo 'libcublas.*xz 404' >faults
	expect_status 1 run_sync repo
	expect_contains "$output" "libcublas-linux-x86_64-12.9.0.5-archive.tar.xz: The requested URL"
	expect_equal "$(grep -cE '^GET .*\.(xz|run) ' server.log)" 1
}

run_tests "$@"
