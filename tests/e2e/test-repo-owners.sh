#!/bin/bash
# Whose folder a repository may be made in, and who may change it.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/owners.sh"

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

test_no_repository_is_made_among_the_files_of_another() {
	local folder advice="is inside the repository $PWD/outer;"
	cp -a "$SHARED/origin" outer
	for folder in outer/{public,public/deb/,public/new/deeper,store,keys}; do
		expect_untouched outer "$advice" gpu-stack build --repo "$folder" --accept-license "$(repo_download cuda)"
		expect_untouched outer "$advice" gpu-stack key --repo "$folder" import "$SHARED/secret.asc"
		expect_untouched outer "$advice" \
			gpu-stack mirror --repo "$folder" --key "$SHARED/gpu-stack.asc" "$SHARED/origin/public"
	done
	repo_create outer/second
}

test_unrelated_names_and_an_unfinished_first_run_are_no_obstacle() {
	mkdir -p disk/{lost+found,public}
	cp "$(repo_download cuda)" disk
	cp -a "$SHARED"/origin/{store,licences} disk
	mkdir -p disk/{.staging/tree/public,recovery}
	cp -a "$SHARED/origin/recovery/listings" disk/recovery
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
	as "$EVE" verify --repo repo
}

test_records_that_root_restored_can_be_given_back() {
	anns_repository
	chown -R root:root repo/records
	expect_untouched repo "repo/records belongs to user root" as "$ANN" snapshot --repo repo mine
	follow_advice
	as "$ANN" snapshot --repo repo mine
}

test_an_owner_outside_the_sharing_group_is_told_to_join_it() {
	anns_repository
	chown -R "$EVE" repo
	share repo
	as "$BOB" build --repo repo --accept-license "$(repo_download cudnn5)"
	expect_untouched repo "group $ADMINS; add user $EVE to it" as "$EVE" snapshot --repo repo mine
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
