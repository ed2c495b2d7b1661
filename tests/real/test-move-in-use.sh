#!/bin/bash
# Moves of the driver on hosts that have settings and packages of their own.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/life-cycle.sh
source "$TOP/tests/lib/life-cycle.sh"

readonly DRIVER=gpu-stack-driver-535 NEW_BRANCH=580.95.05 SETTINGS=/etc/OpenCL/vendors/nvidia.icd

set_up() {
	publish_quick_drivers repo "$FIRST" "$UPDATE" "$NEW_BRANCH"
}

# host_on_first MANAGER FLAVOUR [PACKAGE...]
host_on_first() {
	client_create "$1" "$SHARED/repo" "$TESLA_T4"
	in_root gpu-doctor driver "$FIRST" --module "$2"
	client_install "$DRIVER" "${@:3}"
}

# DKMS then builds that version, but cannot install it, so the switch fails.
break_the_switch_to() {
	in_root tee "/etc/dkms/nvidia-$1.conf" <<<'DEST_MODULE_LOCATION[0]=/updates; POST_INSTALL=../../../../../../tmp/undo'
	in_root sh -ec 'printf "#!/bin/sh\nfind /lib/modules/ -name nvidia.ko -delete\n" >/tmp/undo; chmod +x /tmp/undo'
}

# add_package NAME DEPENDENCY
add_package() {
	in_root sh -ec 'cd /tmp
		if command -v dpkg >/dev/null; then
			mkdir -p "$1/DEBIAN"
			printf "%s\n" "Package: $1" "Version: 1" "Architecture: all" "Maintainer: none" \
				"Depends: $2" "Description: none" >"$1/DEBIAN/control"
			dpkg-deb -b "$1"; dpkg -i "$1.deb"
		else
			printf "%s\n" "Name: $1" "Version: 1" "Release: 1" "Summary: none" "License: none" \
				"Requires: $2" %description %files >spec
			rpmbuild --quiet -bb --define "_topdir /tmp/top" spec; rpm -i top/RPMS/*/*.rpm
		fi' sh "$@"
}

edited_settings_survive_both_ways_back() {
	host_on_first "$1" proprietary
	in_root tee "$SETTINGS" <<<'the library of this site'
	break_the_switch_to "$UPDATE"
	expect_status 1 in_root gpu-doctor driver "$UPDATE" --module proprietary
	expect_contains "$output" "Going back" "$FIRST stays"
	expect_driver "$FIRST"
	expect_equal "$(in_root cat "$SETTINGS")" 'the library of this site'

	in_root gpu-doctor driver 580 --module proprietary
	in_root tee "$SETTINGS" <<<'a later edit'
	expect_status 0 in_root gpu-doctor driver "$FIRST" --module proprietary
	expect_lacks "$output" Fetching
	expect_driver "$FIRST"
	expect_equal "$(in_root cat "$SETTINGS")" 'a later edit'
	client_is_clean
}
for_each_manager edited_settings_survive_both_ways_back apt dnf

test_paths_that_dpkg_leaves_out_are_no_damage() {
	host_on_first apt proprietary "$DRIVER-graphics"
	in_root tee /etc/dpkg/dpkg.cfg.d/slim <<<'path-exclude=/usr/share/icons/*'
	in_root gpu-doctor driver --follow
	client_upgrade
	expect_driver "$UPDATE"
	expect_status 0 in_root gpu-doctor driver "$UPDATE"
	expect_lacks "$output" damaged
}

going_back_breaks_no_other_package() {
	host_on_first "$1" proprietary
	in_root gpu-doctor driver 580 --module proprietary
	add_package application gpu-stack-driver-580
	expect_status 0 in_root gpu-doctor driver "$FIRST" --module proprietary
	expect_contains "$output" "needed by application"
	expect_driver "$FIRST"
	client_is_clean
}
for_each_manager going_back_breaks_no_other_package apt dnf

test_a_hold_of_dpkg_stops_even_the_dry_run() {
	local option
	host_on_first apt proprietary
	in_root apt-mark hold "$DRIVER"
	for option in --dry-run --yes; do
		expect_refusal in_root gpu-doctor driver 580 "$option"
		expect_contains "$output" "apt-mark unhold $DRIVER"
	done
}

test_a_repair_keeps_the_flavour_and_suits_any_umask() {
	host_on_first apt open
	in_root find /lib/modules/ -name nvidia.ko -delete
	in_root sh -c 'umask 077 && gpu-doctor driver "$1"' sh "$FIRST"
	expect_driver "$FIRST" open
	expect_status 0 in_root setpriv --reuid=nobody env PATH=/usr/bin gpu-doctor driver "$FIRST" --dry-run
	expect_lacks "$output" damaged
}

test_a_kernel_without_headers_keeps_its_module_unless_that_is_given_up() {
	local older=6.1.0-1-amd64
	client_create apt "$SHARED/repo" "$TESLA_T4"
	in_root sh -ec 'mkdir -p "/lib/modules/$1/kernel"; touch "/boot/vmlinuz-$1"
		ln -s "/lib/modules/$2/build" "/lib/modules/$1/build"' sh "$older" "$ROOT_KERNEL"
	in_root gpu-doctor driver "$FIRST"
	client_install "$DRIVER"
	in_root rm "/lib/modules/$older/build"
	expect_refusal in_root gpu-doctor driver "$UPDATE"
	expect_contains "$output" kernel-loses-module
	in_root env GPU_STACK_IGNORE=kernel-loses-module gpu-doctor driver "$UPDATE"
	expect_driver "$UPDATE"
	in_root test ! -e /usr/src/gpu-stack-outgoing
}

test_a_kernel_that_comes_with_an_update_is_not_given_the_old_driver() {
	local newer=6.1.0-999-amd64
	host_on_first apt proprietary
	in_root gpu-doctor driver --follow
	in_root tee "/etc/dkms/nvidia-$FIRST-$newer.conf" <<<'MAKE[0]=false'
	in_root sh -ec 'mkdir -p /tmp/kernel/DEBIAN "/tmp/kernel/lib/modules/$1/kernel" /tmp/kernel/boot
		cd /tmp/kernel
		touch "boot/vmlinuz-$1"
		ln -s "/lib/modules/$2/build" "lib/modules/$1/build"
		printf "%s\n" "Package: a-kernel" "Version: 1" "Architecture: all" "Maintainer: none" \
			"Description: none" >DEBIAN/control
		printf "#!/bin/sh\nexec /etc/kernel/postinst.d/dkms %s\n" "$1" >DEBIAN/postinst
		chmod +x DEBIAN/postinst
		dpkg-deb -b /tmp/kernel' sh "$newer" "$ROOT_KERNEL"
	client_install /tmp/kernel.deb "$DRIVER"
	expect_equal "$(in_root modinfo -k "$newer" -F version nvidia)" "$UPDATE"
	client_is_clean
}

# Only the version is pretended. apt 1.0 goes by the first pin of a package alone.
test_a_failed_update_does_not_freeze_apt_1_0() {
	host_on_first apt proprietary
	in_root touch /usr/lib/x86_64-linux-gnu/libapt-pkg.so.4.12 "/tmp/fail-$ROOT_KERNEL"
	in_root gpu-doctor driver --follow
	expect_refusal client_upgrade
	client_upgrade
	expect_driver "$FIRST"
	output=$(in_root grep -m 1 -A 2 "^Package: $DRIVER " /etc/apt/preferences.d/gpu-stack)
	expect_contains "$output" "Pin-Priority: 500"
}

migrate_keeps_a_driver_while_the_repository_is_out_of_reach() {
	cp -a "$SHARED/repo" repo
	client_create "$1" repo "$TESLA_T4"
	in_root sh -ec 'mkdir /var/lib/nvidia; echo "1.0-53510405 ($1)" >/var/lib/nvidia/log
		touch /usr/bin/nvidia-uninstall' sh "$FIRST"
	mv repo/public elsewhere
	expect_status 1 in_root gpu-doctor migrate --apply --no-uninstallers
	expect_contains "$output" "cannot be downloaded"
	in_root test -e /usr/bin/nvidia-uninstall
	mv elsewhere repo/public
	in_root gpu-doctor migrate --apply --no-uninstallers
	in_root test ! -e /usr/bin/nvidia-uninstall
}
for_each_manager migrate_keeps_a_driver_while_the_repository_is_out_of_reach apt dnf zypper

run_tests "$@"
