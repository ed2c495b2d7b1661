#!/bin/bash
# Snapshots, rollback, remove, channels and prune.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/repo.sh"

set_up() {
	repo_make_downloads
	repo_add base cuda cudnn5
	repo_add base cudnn6
}

copy_base() {
	cp -a "$SHARED/base" repo
}

cudnns() {
	repo_packages repo | matching -oE 'cudnn[0-9] ' | tr -d '\n'
}

apt_accepts_repo() {
	apt_accepts "file:$PWD/repo/public$1" repo/public/gpu-stack.gpg "${@:2}"
}

test_apt_follows_a_rollback_even_when_the_clock_went_back() {
	copy_base
	apt_accepts_repo "" gpu-stack-8.0-cudnn6
	SOURCE_DATE_EPOCH=1000000000 gpu-stack rollback --repo repo
	expect_equal "$(cudnns)" "cudnn5 "
	apt_accepts_repo "" gpu-stack-8.0-cudnn5
	expect_status 100 apt_accepts_repo "" gpu-stack-8.0-cudnn6
	# The catalog goes forward, or clients would keep the one that offers cuDNN 6.
	expect_contains "$(repo_packages repo | grep catalog)" "-3"
}

test_rollbacks_go_further_back_and_can_be_undone() {
	copy_base
	repo_add repo cudnn7
	gpu-stack rollback --repo repo
	gpu-stack rollback --repo repo
	expect_equal "$(cudnns)" "cudnn5 "
	expect_status 1 gpu-stack rollback --repo repo
	gpu-stack rollback --repo repo 3
	expect_equal "$(cudnns)" "cudnn5 cudnn6 cudnn7 "
	expect_equal "$(gpu-stack snapshot --repo repo --json | jq -c '.snapshots[-1] | [.number, .action, .current]')" \
		'[6,"rollback to 3",true]'
}

test_a_snapshot_copies_no_package_and_can_be_pinned() {
	copy_base
	gpu-stack snapshot --repo repo paper 1
	expect_equal "$(find repo/public -name 'gpu-stack-8.0-runtime*' -type f | wc -l)" 2
	apt_accepts_repo /snapshots/paper gpu-stack-8.0-cudnn5
	expect_status 100 apt_accepts_repo /snapshots/paper gpu-stack-8.0-cudnn6
	expect_status 1 gpu-stack snapshot --repo repo paper 2
	for name in ../up 7 stable '<b>' .hidden; do
		expect_status 2 gpu-stack snapshot --repo repo "$name"
	done
}

test_removing_an_addon_plans_its_stack_again() {
	copy_base
	gpu-stack remove --repo repo gpu-stack-8.0-cudnn5 gpu-stack-8.0-cudnn6-dev=6.0.21
	expect_equal "$(cudnns)" ""
	apt_accepts_repo "" gpu-stack-8.0-toolkit
	expect_lacks "$(dpkg-deb -f apt-home/got/*.deb Depends)" cudnn
	gpu-stack remove --repo repo --undo gpu-stack-8.0-cudnn5
	expect_equal "$(cudnns)" "cudnn5 "
	expect_status 1 gpu-stack remove --repo repo gpu-stack-8.0-cudnn9
	expect_status 1 gpu-stack remove --repo repo gpu-doctor
}

test_removing_a_stack_takes_its_parts_and_addons() {
	copy_base
	gpu-stack remove --repo repo gpu-stack-8.0
	expect_lacks "$(repo_packages repo)" gpu-stack-8.0
	gpu-stack remove --repo repo --undo gpu-stack-8.0
	expect_equal "$(cudnns)" "cudnn5 cudnn6 "
}

test_a_waiting_download_is_removed_by_its_name() {
	local stray=cudnn-10.0-linux-x64-v7.4.2.24.tgz
	copy_base
	"$TOP/tests/fixtures/stand-ins.py" . "$stray"
	gpu-stack build --repo repo --accept-license "$stray"
	repo_add repo driver
	expect_contains "$output" "$stray is for CUDA 10.0"
	gpu-stack remove --repo repo "./$stray"
	repo_add repo cudnn7
	expect_lacks "$output" "$stray"
	expect_status 1 gpu-stack remove --repo repo "$stray"
	expect_status 1 gpu-stack remove --repo repo "${REPO_DOWNLOADS[cudnn5]}"
}

test_a_bundled_driver_stays_removed() {
	copy_base
	gpu-stack remove --repo repo gpu-stack-driver-361
	repo_add repo cuda
	expect_contains "$output" "gpu-stack-driver-361=361.62 stays removed"
	expect_lacks "$(repo_packages repo)" driver-361
}

test_promote_gives_stable_the_tested_packages() {
	copy_base
	repo_add repo --channel=testing cudnn7
	expect_equal "$(cudnns)" "cudnn5 cudnn6 "
	apt_accepts_repo /testing gpu-stack-8.0-cudnn7
	gpu-stack promote --repo repo
	expect_same "$(repo_packages repo)" "$(repo_packages repo --channel testing)"
	gpu-stack rollback --repo repo
	expect_equal "$(cudnns)" "cudnn5 cudnn6 "
}

test_promote_keeps_what_stable_gained_meanwhile() {
	copy_base
	repo_add repo --channel=testing cudnn7
	repo_add repo driver
	gpu-stack promote --repo repo
	expect_equal "$(repo_packages repo | grep -cE '(cudnn7|driver-535) ')" 2
	gpu-stack verify --repo repo
}

test_prune_spares_what_a_snapshot_uses() {
	copy_base
	gpu-stack snapshot --repo repo paper 1
	gpu-stack remove --repo repo gpu-stack-8.0-cudnn5 gpu-stack-8.0-cudnn6
	gpu-stack prune --repo repo
	apt_accepts_repo /snapshots/2 gpu-stack-8.0-cudnn6
	gpu-stack prune --repo repo --keep 1
	expect_equal "$(find repo -name '*cudnn6*' -o -name 2 -o -name 2.json)" ""
	expect_status 1 gpu-stack remove --repo repo --undo gpu-stack-8.0-cudnn6
	expect_contains "$output" "was pruned"
	apt_accepts_repo /snapshots/paper 'gpu-stack-8.0.*'
	gpu-stack rollback --repo repo paper
	repo_add repo cudnn7
	expect_equal "$(cudnns)" "cudnn5 cudnn7 "
	gpu-stack verify --repo repo
}

test_dry_runs_change_nothing() {
	local before words
	copy_base
	repo_add repo --channel=testing cudnn7
	before=$(tree_state repo)
	for words in rollback promote "remove gpu-stack-8.0" "prune --keep 0" "snapshot paper" \
		"key import $(shared_key second)" "bundle repo/all.tar" "push repo/copy"; do
		# shellcheck disable=SC2086
		expect_status 0 gpu-stack $words --repo repo --dry-run
		expect_contains "${output,,}" would
		expect_same "$(tree_state repo)" "$before"
	done
}

run_tests "$@"
