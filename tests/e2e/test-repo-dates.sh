#!/bin/bash
# Dates in the future: keeping them out, and the way back. tests/real has it with dnf and zypper.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/repo.sh"

set_up() {
	repo_make_downloads
	repo_add origin cuda
	cp origin/public/gpu-stack.asc key.asc
}

add_cudnn() {
	"${@:2}" gpu-stack build --repo repo --accept-license "$(repo_download "cudnn$1")"
}

test_a_future_date_is_refused() {
	cp -a "$SHARED/origin" repo
	expect_untouched repo/public "SOURCE_DATE_EPOCH is dated" add_cudnn 5 env "SOURCE_DATE_EPOCH=$((EPOCHSECONDS + 3600))"
	NO_FAKE_STAT=1 FAKE_UTIME=1 expect_untouched repo/public "but the file system of" add_cudnn 5 with_clock +365d
	NO_FAKE_STAT=1 FAKE_UTIME=1 expect_untouched repo/public "but the file system of" with_clock +365d gpu-stack key --repo repo rotate
	expect_untouched repo/public "the last publish is dated" add_cudnn 5 with_clock -2d
	expect_contains "$(gpu-stack redate --repo repo)" "No snapshot is dated in the future"
}

test_a_long_pause_is_only_noted() {
	cp -a "$SHARED/origin" repo
	expect_status 0 add_cudnn 5 with_clock +900d
	expect_contains "$output" "900 days after the last publish"
}

test_the_way_back_from_a_published_date() {
	local copy later
	cp -a "$SHARED/origin" repo
	gpu-stack mirror --repo replica --key "$SHARED/key.asc" repo/public
	cp -a replica misled
	apt_accepts "file:$PWD/repo/public" "$SHARED/key.asc"
	add_cudnn 5 with_clock +365d
	with_clock +365d gpu-stack snapshot --repo repo paper
	with_clock +365d gpu-stack mirror --repo misled --key "$SHARED/key.asc" repo/public
	expect_error apt_accepts "file:$PWD/repo/public" "$SHARED/key.asc"
	expect_contains "$output" "not valid yet"

	expect_untouched repo/public "gpu-stack redate" gpu-stack verify --repo repo
	expect_untouched repo/public "gpu-stack redate" gpu-stack verify --repo misled
	expect_untouched repo/public "gpu-stack redate" add_cudnn 6
	expect_untouched repo/public "gpu-stack redate" gpu-stack rollback --repo repo 1
	expect_untouched repo/public "gpu-stack redate" gpu-stack bundle --repo repo all.tar
	expect_untouched repo/public "gpu-stack redate" gpu-stack mirror --repo replica --key "$SHARED/key.asc" repo/public
	apt_accepts "file:$PWD/replica/public" "$SHARED/key.asc" gpu-stack-8.0
	expect_untouched repo/public "(paper)" gpu-stack redate --repo repo

	gpu-stack redate --repo repo --delete-names
	expect_contains "$(repo_packages repo)" "gpu-stack-8.0-runtime 8.0.27-1"
	expect_contains "$(repo_packages repo)" "gpu-stack-8.0-cudnn5 5.1.5-2"
	for copy in replica misled; do
		gpu-stack mirror --repo "$copy" --key "$SHARED/key.asc" repo/public
	done
	for copy in repo replica misled; do
		gpu-stack verify --repo "$copy"
		apt_accepts "file:$PWD/$copy/public" "$SHARED/key.asc" gpu-stack-8.0-cudnn5
		later=$(find -L "$copy"/public/{deb/dists,rpm/repodata}/ -type f -newermt tomorrow)
		expect_equal "$later" ""
	done
	add_cudnn 6
}

run_tests "$@"
