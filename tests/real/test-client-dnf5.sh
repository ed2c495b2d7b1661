#!/bin/bash
# The dnf5 action, with the real dnf5 of Debian's unstable suite. Skipped where that cannot be had.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"

SUITE=sid

# A mirror's copy of unstable is often past its date.
bootstrap_sid() {
	# shellcheck disable=SC2317
	mmdebstrap() {
		command mmdebstrap --aptopt='Acquire::Check-Valid-Until "false"' \
			--include=dnf5,passwd "$@"
	}
	bootstrap_debian sid
}

set_up() {
	((EUID == 0)) || skip "throwaway roots need root"
	capture cached debian-sid bootstrap_sid
	((exit_status == 0)) || skip "Debian unstable with dnf5 is not to be had from this mirror"
	publish_downloads repo cuda_8.0.27_linux.run NVIDIA-Linux-x86_64-{470.223.02,470.256.02,535.261.03}.run
}

test_dnf5_chooses_refuses_and_holds() {
	client_root dnf "$SHARED/repo" "$TESLA_K80"
	in_root ln -sf dnf5 /usr/bin/dnf
	# Debian turns on plugins that need a booted system, or privileges that the root lacks.
	in_root find /etc/dnf/libdnf5-plugins -name '*.conf' ! -name actions.conf -delete
	root_provide libdnf5-plugin-actions libdnf5-plugin-actions
	# No driver for this card builds on so new a kernel, but the stand-ins do.
	in_root sh -ec 'mkdir /etc/gpu-stack; echo "ignore = kernel-too-new" >/etc/gpu-stack/doctor.conf'
	in_root sh "$SETUP"
	client_install gpu-stack-8.0
	expect_driver 470.256.02

	expect_refusal client_install --allowerasing gpu-stack-driver-535
	expect_contains "$output" gpu-dropped
	in_root gpu-doctor driver 470.223.02
	client_upgrade
	expect_driver 470.223.02
	client_remove gpu-stack-8.0
	expect_driver 470.223.02
	client_remove gpu-stack-driver-470
	expect_equal "$(client_packages gpu-stack-driver)" ""
}

run_tests "$@"
