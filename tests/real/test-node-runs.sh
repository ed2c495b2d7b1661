#!/bin/bash
# An install, a move and an upgrade run the slow programs no more often than they must.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/prebuilt.sh
source "$TOP/tests/lib/prebuilt.sh"
# shellcheck source=tests/lib/counts.sh
source "$TOP/tests/lib/counts.sh"

# expect_counts INSTALL MOVE UPGRADE
expect_counts() {
	expect_runs "$1" client_install gpu-stack-9.2
	expect_runs "$2" in_root gpu-doctor driver "$NEW"
	in_root gpu-doctor driver "$OLD" --follow
	expect_runs "$3" client_upgrade
	expect_equal "$(in_root modinfo -k "$(kernel_release 1)" -F version nvidia)" "$NEW"
}

test_apt_with_prebuilt_modules() {
	counting_host apt prebuilt
	expect_counts "apt-cache=5 depmod=1 ldconfig=3 update-initramfs=1" "apt-cache=6 depmod=1 ldconfig=2" \
		"apt-cache=8 depmod=1 ldconfig=2"
}

test_dnf_with_prebuilt_modules() {
	counting_host dnf prebuilt
	expect_counts "depmod=1 ldconfig=3 update-initramfs=1" "depmod=1 ldconfig=2" "depmod=1 ldconfig=2"
	expect_status 0 client_run remove --noautoremove 'gpu-stack-driver-535-kmod-*'
	expect_contains "$output" "WARNING: kernel $(kernel_release 1) has no NVIDIA module"
}

# DKMS runs depmod when it removes the old modules, and again when it installs the new.
test_apt_with_dkms() {
	counting_host apt dkms
	expect_counts "depmod=1 ldconfig=3 update-initramfs=1" "depmod=2 ldconfig=2 update-initramfs=1" \
		"depmod=2 ldconfig=2 update-initramfs=1"
}

test_the_driver_alone_under_apt() {
	counting_host apt prebuilt
	expect_runs "apt-cache=3 depmod=1 ldconfig=2 update-initramfs=1" in_root gpu-doctor driver --install
}

run_tests "$@"
