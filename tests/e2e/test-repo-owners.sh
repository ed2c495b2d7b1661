#!/bin/bash
# Whose folder a repository may be made in, and who may change it.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/repo.sh"
source "$TOP/tests/lib/release.sh"

readonly ANN=61001 BOB=61002 EVE=61003 ADMINS=61100

set_up() {
	repo_make_downloads
	repo_add origin cuda
	cp "$BUILD/gpu-stack" "$(shared_key first)" origin/public/gpu-stack.asc .
	chmod -R a+rX downloads secret.asc
}

# as USER ARGUMENT...: gpu-stack, with a strict umask. Ann and Bob are administrators.
as() {
	local groups=--groups=$ADMINS
	(($1 != EVE)) || groups=--clear-groups
	(umask 077 && exec setpriv --reuid "$1" --regid "$1" "$groups" env HOME=/nonexistent "$SHARED/gpu-stack" "${@:2}")
}

needs_root() {
	((EUID == 0)) || skip "acting as other users needs root"
}

anns_repository() {
	needs_root
	cp -a "$SHARED/origin" repo
	chown -R "$ANN:$ANN" repo
}

# share FOLDER: as the manual says.
share() {
	chgrp -R "$ADMINS" "$1"
	chmod -R g+rwX "$1"
	find "$1" -type d -exec chmod g+s {} +
}

# expect_untouched FOLDER TEXT COMMAND...
expect_untouched() {
	local before
	before=$(tree_state "$1")
	expect_status 1 "${@:3}"
	expect_contains "$output" "$2"
	expect_same "$(tree_state "$1")" "$before"
}

# Runs the command on the last line of $output.
follow_advice() {
	local advice=${output##*$'\n'}
	sh -c "${advice//sudo /}"
}

# kill_after_journal ARGUMENT...: kills gpu-stack at the step after it has written repo's journal.
kill_after_journal() {
	local killer=(env GPU_STACK_JOBS=1 "LD_PRELOAD=$BUILD/tests/kill-at.so" ASAN_OPTIONS=verify_asan_link_order=0)
	local early=0 late step
	cp -a repo before
	late=$("${killer[@]}" KILL_AT=0 gpu-stack "$@" 2>&1 | sed -n 's/^steps //p' | nonempty)
	until [[ -e repo/.staging/journal ]] && cmp -s {repo,before}/records/manifest; do
		((late - early > 1)) || fail "no step leaves a journal"
		step=$(((early + late) / 2))
		rm -r repo
		cp -a before repo
		expect_status 137 "${killer[@]}" "KILL_AT=$step" gpu-stack "$@"
		if cmp -s {repo,before}/records/manifest; then early=$step; else late=$step; fi
	done
}

test_a_folder_with_someone_elses_files_is_refused() {
	local file
	for file in public/index.html public/deb/dists/xenial/Release .staging/notes .staging/journal store/shoes \
		keys/house.asc records/1999.txt recovery/disk.img licences/matlab.txt .incoming/mail lock public; do
		rm -rf www
		mkdir -p "$(dirname "www/$file")"
		echo -mine >"www/$file"
		expect_untouched www "www/${file%%/*}" gpu-stack build --repo www --accept-license "$(repo_download cuda)"
		expect_untouched www "use a new folder" gpu-stack key --repo www import "$SHARED/secret.asc"
		expect_untouched www "use a new folder" \
			gpu-stack mirror --repo www --key "$SHARED/gpu-stack.asc" "$SHARED/origin/public"
		expect_untouched www "is not a repository" gpu-stack prune --repo www
	done
}

test_unrelated_names_and_an_unfinished_first_run_are_no_obstacle() {
	mkdir -p disk/{lost+found,public}
	cp "$(repo_download cuda)" disk
	cp -a "$SHARED"/origin/{store,licences} disk
	mkdir -p disk/.staging/tree/public
	touch disk/lock disk/store/.partial-a1B2c3
	repo_create disk
	gpu-stack build --repo disk --accept-license disk/cuda*.run
	gpu-stack verify --repo disk
	cmp disk/cuda*.run "$(repo_download cuda)"
}

test_the_owner_carries_on_after_root() {
	local strangers
	anns_repository
	mkdir -m 700 private
	install -m 600 "$(repo_download cudnn6)" "$(shared_key second)" private
	rm repo/lock
	gpu-stack list --repo repo
	gpu-stack build --repo repo --accept-license private/cudnn*
	gpu-stack key --repo repo import private/secret.asc
	gpu-stack bundle --repo repo private/all.tar
	strangers=$(find repo ! -user "$ANN" -o ! -group "$ANN")
	expect_equal "$strangers" ""
	as "$ANN" build --repo repo --accept-license "$(repo_download cudnn7)"
	as "$ANN" rollback --repo repo
	as "$ANN" prune --repo repo --keep 0
	as "$ANN" verify --repo repo
}

test_a_user_who_may_not_write_changes_nothing() {
	anns_repository
	expect_untouched repo "belongs to user $ANN" as "$EVE" build --repo repo --accept-license "$(repo_download cudnn5)"
	# Write permission alone would leave files that the owner cannot replace.
	chmod -R a+rwX repo
	expect_untouched repo "belongs to user $ANN" as "$EVE" snapshot --repo repo mine
	chmod -R o-w repo
	share repo
	expect_untouched repo "group $ADMINS" as "$EVE" snapshot --repo repo mine
	as "$EVE" list --repo repo
}

test_a_reader_is_not_blocked_by_an_unfinished_change() {
	local reader
	anns_repository
	kill_after_journal build --repo repo --accept-license "$(repo_download cudnn5)"
	for reader in "$EVE" 0; do
		expect_status 0 as "$reader" list --repo repo
		expect_contains "$output" gpu-stack-8.0-cudnn5
		expect_contains "$output" "was interrupted"
	done
	as "$ANN" verify --repo repo
	[[ ! -e repo/.staging ]]
}

test_mixed_owners_from_the_first_release_get_their_cure() {
	local release
	needs_root
	release=$(built_release)
	cp "$release/build/gpu-stack" old
	with_release repo_add repo cuda
	chown -R "$ANN:$ANN" repo
	touch repo/roots-own
	with_release repo_add repo cudnn6
	with_release repo_add repo cudnn5
	expect_status 1 setpriv --reuid "$ANN" --regid "$ANN" --clear-groups ./old prune --repo repo --keep 0
	as "$ANN" list --repo repo
	expect_untouched repo "sudo chown -R $ANN:$ANN" as "$ANN" build --repo repo --accept-license "$(repo_download cudnn7)"
	follow_advice
	[[ -O repo/roots-own ]]
	as "$ANN" build --repo repo --accept-license "$(repo_download cudnn7)"
	as "$ANN" verify --repo repo
}

test_a_group_shares_a_repository() {
	local wrong
	anns_repository
	share repo
	install -m 644 "$(shared_key second)" next.asc
	as "$BOB" build --repo repo --accept-license "$(repo_download cudnn5)"
	as "$ANN" build --repo repo --accept-license --channel testing "$(repo_download cudnn6)"
	gpu-stack promote --repo repo
	expect_status 0 as "$BOB" key --repo repo import next.asc
	expect_contains "$output" "its group can read the secret key"
	as "$ANN" key --repo repo retire
	as "$BOB" prune --repo repo --keep 0
	as "$ANN" verify --repo repo
	wrong=$(find repo ! -group "$ADMINS" -o -path 'repo/keys/*' -perm /o=rwx -o -path 'repo/public/*' ! -perm -o=r)
	expect_equal "$wrong" ""
	apt_accepts "file:$PWD/repo/public" repo/public/gpu-stack.gpg gpu-stack-8.0-cudnn6

	chmod g-w repo/public/rpm/packages
	expect_untouched repo "sudo chgrp -R $ADMINS" as "$BOB" snapshot --repo repo mine
	follow_advice
	as "$BOB" snapshot --repo repo mine
}

test_one_administrator_finishes_the_mirror_run_of_another() {
	needs_root
	install -d -m 2775 -g "$ADMINS" replica
	cp -a "$SHARED/origin/public" source
	rm source/snapshots/1/rpm/repodata/repomd.xml.asc
	expect_status 1 as "$ANN" mirror --repo replica --jobs 1 --key "$SHARED/gpu-stack.asc" source
	as "$BOB" mirror --repo replica --key "$SHARED/gpu-stack.asc" "$SHARED/origin/public"
	[[ -x replica/public/setup.sh ]]
	as "$ANN" verify --repo replica
}

run_tests "$@"
