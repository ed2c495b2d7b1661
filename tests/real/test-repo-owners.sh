#!/bin/bash
# The longer stories of several users in one repository.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/owners.sh"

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
	rm -r repo/public/{setup.sh,deb/dists,deb/pool/main/*runtime*} repo/records/manifest
	as "$BOB" verify --repo repo --repair
	as "$ANN" verify --repo repo
	wrong=$(find repo ! -group "$ADMINS" -o -path 'repo/keys/*' -perm /o=rwx -o -path 'repo/public/*' ! -perm -o=r)
	expect_equal "$wrong" ""
	apt_accepts "file:$PWD/repo/public" repo/public/gpu-stack.gpg gpu-stack-8.0-cudnn6

	chmod g-w repo/public/rpm/packages
	expect_untouched repo "sudo chgrp -R $ADMINS" as "$BOB" snapshot --repo repo mine
	follow_advice
	as "$BOB" snapshot --repo repo mine
}

run_tests "$@"
