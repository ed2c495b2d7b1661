#!/bin/bash
# An origin that was restored from a backup, and the copies that had seen more.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/restored.sh"

test_an_origin_that_has_caught_up_or_passed() {
	restore
	repo_add origin cudnn6
	expect_contains "$output" "was copied or restored"
	expect_untouched replica "have parted: they have different bytes for" mirror origin/public
	gpu-stack snapshot --repo origin paper
	gpu-stack mirror --repo second --key key.asc origin/public
	repo_add origin --channel=testing cudnn7
	expect_lacks "$output" "was copied or restored"
	gpu-stack bundle --repo origin all.tar
	expect_untouched replica "have parted" mirror all.tar
	expect_untouched origin "(paper)" gpu-stack rejoin --repo origin replica/public
	repo_serve replica
	expect_rejoins --delete-names "$URL"
	apt_accepts "file:$PWD/replica/public" key.asc gpu-stack-8.0-cudnn6
	expect_contains "$(repo_packages replica --channel testing)" cudnn7
	# A replica of the other branch follows too.
	expect_no_name_reused replica/public
	gpu-stack mirror --repo second --key key.asc origin/public
}

test_push_notices() {
	restore
	gpu-stack push --repo "$SHARED/lost" bucket
	expect_untouched bucket "gpu-stack rejoin" gpu-stack push --repo origin bucket
	repo_add origin cudnn6
	expect_untouched bucket "have parted" gpu-stack push --repo origin --delete bucket
	gpu-stack rejoin --repo origin ":local:$PWD/bucket"
	gpu-stack push --repo origin bucket
	mirror bucket
	apt_accepts "file:$PWD/bucket" key.asc gpu-stack-8.0-cudnn6
}

test_push_refuses_a_foreign_target_and_finishes_its_own() {
	local file
	restore
	for file in index.html manifest deb/dists/xenial/Release rpm/packages/mine.rpm; do
		mkdir -p "www/$(dirname "$file")"
		echo mine >"www/$file"
		expect_untouched www "$file" gpu-stack push --repo origin --delete www
		rm -r www
	done
	gpu-stack key --repo other import "$(shared_key second)"
	repo_add other cudnn5
	gpu-stack push --repo other theirs
	expect_untouched theirs "another repository" gpu-stack push --repo origin theirs

	mkdir -p bucket/deb
	echo notes >bucket/README
	cp -r origin/public/deb/pool bucket/deb
	flip_bit bucket/deb/pool/main/gpu-stack-8.0_* 200
	gpu-stack push --repo origin bucket
	apt_accepts "file:$PWD/bucket" key.asc gpu-stack-8.0
}

test_a_backup_that_was_copied_over_the_folder_is_refused() {
	local pruned advice="restore the backup into an empty one"
	for pruned in no yes; do
		rm -rf origin replica
		restore
		repo_add origin cudnn6
		repo_add origin cudnn7
		gpu-stack snapshot --repo origin paper
		[[ $pruned == no ]] || gpu-stack prune --repo origin --keep 1
		cp -a --remove-destination "$SHARED/backup/." origin
		expect_untouched origin "$advice" gpu-stack verify --repo origin
		expect_untouched origin "$advice" gpu-stack build --repo origin --accept-license "$(repo_download cudnn6)"
		expect_status 1 gpu-stack verify --repo origin --repair
		expect_contains "$output" "$advice"
	done
	rm -rf origin replica
	restore
	repo_add origin cudnn6
	gpu-stack verify --repo origin
}

test_an_origin_from_before_a_key_rotation() {
	restore
	cp -a "$SHARED/lost" .
	gpu-stack key --repo lost import "$(shared_key second)"
	mirror lost
	gpu-stack key --repo lost retire
	mirror lost
	expect_untouched origin "gpu-stack key import" gpu-stack rejoin --repo origin replica
	gpu-stack key --repo origin import "$(shared_key second)"
	gpu-stack rejoin --repo origin replica
	mirror origin
}

test_a_moved_origin_gets_no_notice() {
	restore
	gpu-stack snapshot --repo origin one
	mv origin moved
	expect_status 0 gpu-stack snapshot --repo moved two
	expect_lacks "$output" restored
}

run_tests "$@"
