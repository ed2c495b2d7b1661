#!/bin/bash
# What apt runs to install prebuilt modules, and what follows when they go or cannot be installed.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/prebuilt.sh
source "$TOP/tests/lib/prebuilt.sh"
# shellcheck source=tests/lib/counts.sh
source "$TOP/tests/lib/counts.sh"

test_modules_come_with_one_depmod_and_can_be_had_again() {
	local release warning
	counting_host apt prebuilt
	release=$(kernel_release 1) warning="WARNING: kernel $(kernel_release 1) has no NVIDIA module"
	# ldconfig runs for the driver, for the toolkit, and in libc's trigger.
	expect_runs "apt-cache=5 depmod=1 ldconfig=3 update-initramfs=1" client_install gpu-stack-9.2
	expect_contains "$(in_root ldconfig -p)" libcudnn.so.7
	expect_contains "$(in_root cat /etc/apt/preferences.d/gpu-stack)" "Package: gpu-stack-driver-535 gpu-stack-driver-535-*"
	expect_lacks "$(in_root cat /etc/apt/preferences.d/gpu-stack)" "Package: gpu-stack-driver-*"

	expect_status 0 client_run remove '^gpu-stack-driver-535-kmod-'
	expect_contains "$output" "$warning"

	in_root sh -ec 'cd /var/lib/gpu-stack; mkdir fetched-modules; echo damaged >fetched-modules/gpu-stack-driver-535-kmod.deb'
	expect_status 1 in_root gpu-doctor driver --recover
	in_root gpu-doctor driver "$OLD"
	expect_prebuilt "$OLD" "$release"
	in_root gpu-doctor driver --recover

	expect_status 0 client_run purge '^gpu-stack-(driver-|9)'
	expect_lacks "$output" "$warning"
	expect_equal "$(in_root find /var/lib/gpu-stack -name 'depmod*')" ""
}

run_tests "$@"
