#!/bin/bash
# setup.sh and gpu-doctor work together when they come from different releases.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"
# shellcheck source=tests/lib/release.sh
source "$TOP/tests/lib/release.sh"

# The first release publishes snapshots 1 and 2, and the present code snapshot 3, each with a newer
# driver. So ./repo has the present setup.sh, and ./old-setup.sh is the first release's.
set_up() {
	local GENERATOR=quick-drivers.py
	with_release publish_downloads repo 470.256.02
	with_release publish_downloads repo 535.261.03
	cp repo/public/setup.sh old-setup.sh
	publish_downloads repo 580.95.05
	expect_status 1 cmp repo/public/setup.sh old-setup.sh
}

old_setup() {
	in_root sh -s -- /srv/gpu/public "$@" <"$SHARED/old-setup.sh"
}

# compare_doctor_with PROGRAM: exits as cmp does. The package holds a stripped copy.
compare_doctor_with() {
	strip -o doctor "$1"
	in_root cmp - /usr/bin/gpu-doctor <doctor
}

expect_removed() {
	local packages files
	packages=$(client_packages 'gpu-|gpg-pubkey')
	expect_equal "$packages" ""
	files=$(in_root find /etc -type f -ipath '*gpu-stack*')
	expect_equal "$files" ""
}

script_works_with_an_earlier_doctor() {
	client_root "$1" "$SHARED/repo" "$GTX_1080"
	expect_status 0 in_root sh "$SETUP" --snapshot 2
	expect_contains "$output" "now uses file:///srv/gpu/public/snapshots/2,"
	expect_contains "$output" "Driver 535.261.03 is the choice"
	compare_doctor_with "$(built_release)/build/gpu-doctor"

	echo "== that gpu-doctor cannot downgrade the catalog, so the script must"
	expect_status 0 in_root sh "$SETUP" --snapshot 1
	expect_contains "$output" "Driver 470.256.02 is the choice"
	expect_status 0 in_root sh "$SETUP" --snapshot 1
	expect_contains "$output" "already uses"
	compare_doctor_with "$(built_release)/build/gpu-doctor"
	client_is_clean

	in_root sh "$SETUP" --remove
	expect_removed
}
for_each_manager script_works_with_an_earlier_doctor apt dnf zypper

earlier_script_works_with_this_doctor() {
	client_root "$1" "$SHARED/repo" "$GTX_1080"
	expect_status 0 old_setup
	expect_contains "$output" "Driver 580.95.05 is the choice"
	expect_status 0 old_setup --snapshot 1
	expect_contains "$output" "Driver 470.256.02 is the choice"
	compare_doctor_with "$TOP/build/gpu-doctor"
	client_is_clean

	old_setup --remove
	expect_removed
}
for_each_manager earlier_script_works_with_this_doctor apt dnf zypper

run_tests "$@"
