#!/bin/bash
# A repository of format 1 becomes one of format 2.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/damage.sh
source "$TOP/tests/lib/damage.sh"
# shellcheck source=../lib/release.sh
source "$TOP/tests/lib/release.sh"

set_up() {
	repo_make_downloads
	with_release make_history earlier
}

format_of() {
	jq .format "$1/records/repository.json"
}

test_reading_changes_nothing() {
	local command
	cp -a "$SHARED/earlier" repo
	for command in list verify snapshot key "rollback --dry-run" "prune --dry-run" "bundle bundle.tar"; do
		# shellcheck disable=SC2086
		gpu-stack $command --repo repo
	done
	expect_same "$(tree_state repo)" "$(tree_state "$SHARED/earlier")"
}

test_all_that_was_published_can_then_be_made_again() {
	local rpm unchecked
	cp -a "$SHARED/earlier" repo
	expect_status 0 gpu-stack verify --repo repo --repair
	expect_lacks "$output" Repaired
	expect_equal "$(format_of repo)" 2
	expect_same "$(tree_state repo/public)" "$(tree_state "$SHARED/earlier/public")"
	unchecked=$(grep -r -L -a -e '^sha256 ' -e '^{"sha256":' repo/records repo/store/listings)
	expect_equal "$unchecked" ""
	for rpm in repo/public/rpm/packages/gpu-stack-8.0-cudnn{5-5,6-6}*; do
		grep -aE '[0-9a-f]{64} (gzip|xz)$' "repo/recovery/deltas/$(sha256sum <"$rpm" | cut -c -64)"
	done

	rm -r repo/public
	gpu-stack verify --repo repo --repair
	expect_same "$(public_state repo)" "$(public_state "$SHARED/earlier")"
	repo_add repo cudnn7
	rm -r repo/store
	gpu-stack verify --repo repo --repair "$SHARED"/downloads/cudnn-10.0-*
	gpu-stack remove --repo repo --undo gpu-stack-8.0-cudnn5
	apt_accepts "file:$PWD/repo/public" repo/public/gpu-stack.asc gpu-stack-8.0-cudnn{5,6,7}
}

test_the_earlier_release_refuses_the_folder_and_still_mirrors_it() {
	local mirror=(with_release gpu-stack mirror --key repo/public/gpu-stack.asc)
	cp -a "$SHARED/earlier" repo
	"${mirror[@]}" --repo replica repo/public
	repo_add repo cudnn7
	expect_contains "$output" "up to format 2"
	expect_status 1 with_release gpu-stack rollback --repo repo
	expect_contains "$output" "use a newer gpu-stack"

	"${mirror[@]}" --repo replica repo/public
	gpu-stack bundle --repo repo bundle.tar
	"${mirror[@]}" --repo apart bundle.tar
	expect_same "$(repo_packages replica)" "$(repo_packages repo)"
	expect_same "$(repo_packages apart)" "$(repo_packages repo)"
	with_release gpu-stack verify --repo replica
}

test_a_killed_migration_leaves_one_format_or_the_other() {
	local killer=(env GPU_STACK_JOBS=1 "LD_PRELOAD=$BUILD/tests/kill-at.so" ASAN_OPTIONS=verify_asan_link_order=0)
	local steps step
	cp -a "$SHARED/earlier" repo
	steps=$("${killer[@]}" KILL_AT=0 gpu-stack prune --repo repo 2>&1 | sed -n 's/^steps //p' | nonempty)
	for step in $(seq 3 $((steps / ${MIGRATION_KILLS:-4})) "$((steps - 1))"); do
		rm -r repo
		cp -a "$SHARED/earlier" repo
		expect_status 137 "${killer[@]}" "KILL_AT=$step" gpu-stack prune --repo repo
		[[ -e repo/.staging/journal || $(format_of repo) == 2 ]] || with_release gpu-stack prune --repo repo
		gpu-stack prune --repo repo
		gpu-stack verify --repo repo
		expect_equal "$(format_of repo)" 2
		expect_same "$(public_state repo)" "$(public_state "$SHARED/earlier")"
	done
}

test_damage_from_before_is_not_given_a_checksum_unnoticed() {
	local cudnn edit
	cudnn=$(repo_download cudnn6)
	for edit in 's/"size":\([0-9]*\)}/"size":1\1}/' 's/"sha256":"./"sha256":"g/'; do
		rm -rf repo
		cp -a "$SHARED/earlier" repo
		sed -i "2,\$$edit" "repo/store/listings/$(sha256sum <"$cudnn" | cut -c -64).jsonl"
		flip_bit repo/store/packs/000001.pack 50
		expect_status 1 gpu-stack verify --repo repo
		expect_contains "$output" "000001.pack: it is damaged"
		capture gpu-stack verify --repo repo --repair
		expect_contains "$output" "of the files of ${cudnn##*/}"
		expect_status 0 gpu-stack verify --repo repo --repair "$SHARED/downloads"
		expect_lacks "$output" lacks
	done
}

test_a_lost_store_stops_no_rollback() {
	cp -a "$SHARED/earlier" repo
	rm -r repo/store
	gpu-stack rollback --repo repo first
	expect_status 1 gpu-stack verify --repo repo --repair
	expect_contains "$output" "the download of gpu-stack-8.0-cudnn5=5.1.5"
	gpu-stack verify --repo repo --repair "$SHARED/downloads"
}

run_tests "$@"
