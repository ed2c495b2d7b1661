#!/bin/bash
# Our driver replaces another packager's under apt. tests/real has the other managers, and Debian's.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/foreign.sh
source "$TOP/tests/lib/foreign.sh"
# shellcheck source=tests/lib/prebuilt.sh
source "$TOP/tests/lib/prebuilt.sh"

test_nothing_changes_while_a_program_or_a_path_is_in_the_way() {
	foreign_host apt
	add_foreign program picky nvidia-utils-535
	expect_refusal client_install "$DRIVER"
	expect_contains "$output" dependants-removed "sudo apt remove picky"
	expect_lacks "$output" "remove monitor"
	expect_refusal in_root gpu-doctor migrate --apply
	expect_contains "$output" "sudo apt remove picky"

	client_run remove picky
	in_root sh -ec 'mkdir -p /usr/lib/nvidia; touch /usr/lib/nvidia/alternate-install-present
		printf "%s\n" /usr/lib/nvidia/alternate-install-present >>/var/lib/dpkg/info/tcsh.list'
	expect_refusal client_install "$DRIVER"
	expect_contains "$output" path-taken "installed package tcsh"
}

test_migrate_replaces_the_packages_and_undo_brings_them_back() {
	local before
	foreign_host apt
	before=$(host_state)
	expect_status 0 in_root gpu-doctor migrate --apply
	expect_replaced
	expect_status 0 in_root gpu-doctor migrate --undo
	expect_state "$before"
}

migrate_takes_prebuilt_modules_if_there_are_any() {
	local before of_deb=''
	cp -a "$SHARED/repo" repo
	client_root "$1" repo "$TESLA_T4"
	if [[ $1 == apt ]]; then
		# shellcheck disable=SC2016
		of_deb=$(in_root dpkg-query -Wf '${Version}' "linux-headers-$ROOT_KERNEL")
	else
		root_provide kernels kernel-uname-r
	fi
	publish_modules "$UPDATE" "$ROOT_KERNEL=$of_deb"
	in_root sh "$SETUP"
	add_foreign driver "$UPDATE"
	before=$(host_state)
	expect_status 0 in_root gpu-doctor migrate --apply
	expect_prebuilt "$UPDATE" "$ROOT_KERNEL"
	expect_status 0 in_root gpu-doctor migrate --undo
	expect_state "$before"
}
for_each_manager migrate_takes_prebuilt_modules_if_there_are_any apt dnf

run_tests "$@"
