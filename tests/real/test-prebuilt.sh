#!/bin/bash
# NVIDIA's real 535 modules, prebuilt: on hosts without a compiler, and under Secure Boot.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/machine.sh
source "$TOP/tests/lib/machine.sh"
# shellcheck source=tests/lib/prebuilt.sh
source "$TOP/tests/lib/prebuilt.sh"
# shellcheck source=tests/lib/real-export.sh
source "$TOP/tests/lib/real-export.sh"

set_up() {
	local modules driver
	root_create apt "$SUITE"
	modules=$(real_export535) driver=$(real_driver535)
	version_of "$driver" >version
	# The rpm host has the same kernel under another distribution's name, so one build serves both.
	mkdir for-rpm
	tar -C for-rpm -xf "$modules"
	sed -i 's/^distribution=.*/distribution=rocky/; s/^packages=.*/packages=rpm/; s/^kernel-version=.*/kernel-version=/' \
		for-rpm/gpu-stack-modules.txt
	tar -C for-rpm -cf for-rpm.tar .
	repo_create repo
	gpu-stack build --repo repo --accept-license "$driver/downloads" "$modules" for-rpm.tar
}

expect_real_modules() {
	expect_prebuilt "$(<"$SHARED/version")" "$ROOT_KERNEL"
	expect_no_compiler
	# Only the real module has this parameter.
	expect_contains "$(in_root modinfo -k "$ROOT_KERNEL" -F parm nvidia)" NVreg_EnableGpuFirmware
}

the_real_modules_install_without_a_compiler() {
	client_root "$1" "$SHARED/repo" "$TESLA_T4"
	root_drop_compiler
	[[ $1 == apt ]] || root_provide kernel-core "kernel-uname-r = $ROOT_KERNEL"
	in_root sh "$SETUP"
	client_install gpu-stack-driver-535
	expect_real_modules
}
for_each_manager the_real_modules_install_without_a_compiler apt dnf

make_root_without_compiler() {
	MANAGER=apt
	root_create apt "$SUITE"
	root_drop_compiler
	machine_equip
	in_root update-initramfs -u
}

expect_call_to_enrol() {
	expect_status 1 in_machine gpu-doctor check --json "$@"
	expect_contains "$(jq -r '.findings[] | select(.id == "secure-boot" and .level == "refuse") | .remedy' <<<"$output")" \
		"sudo mokutil --import $MODULE_CERTIFICATE"
}

test_secure_boot_takes_them_once_the_certificate_is_enrolled() {
	machine_create "$(cached_disk without-compiler make_root_without_compiler)" "$SHARED/repo"
	in_root sh "$SETUP"
	machine_boot
	expect_call_to_enrol --driver 535
	machine_shut_down

	# A chroot sees no firmware, so nothing refuses the install.
	client_install gpu-stack-driver-535
	expect_real_modules
	machine_boot
	expect_contains "$(in_machine journalctl --boot --unit gpu-stack-devices)" "Key was rejected by service"
	expect_lacks "$(in_machine dmesg)" NVRM
	expect_call_to_enrol
	machine_shut_down

	machine_enrol "$MODULE_CERTIFICATE"
	machine_boot
	expect_equal "$(in_machine mokutil --sb-state)" "SecureBoot enabled"
	expect_contains "$(in_machine dmesg)" "NVRM: No NVIDIA GPU found"
	expect_status 0 in_machine gpu-doctor check --secure-boot
	expect_contains "$(in_machine gpu-doctor module)" "$MODULE_CERTIFICATE: enrolled."
	machine_shut_down
}

run_tests "$@"
