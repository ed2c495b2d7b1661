# shellcheck shell=bash disable=SC2034,SC2154
# Hosts that have stand-ins for another packager's driver. Source it after harness.sh.
#
#   foreign_host MANAGER [VERSION]   a client of $SHARED/repo with that driver, and `monitor`, which needs one
#   host_state                       the packages, the driver's files and modules, and the builds so far

# shellcheck source=tests/lib/life-cycle.sh
source "$TOP/tests/lib/life-cycle.sh"

readonly DRIVER=gpu-stack-driver-535

set_up() {
	publish_quick_drivers repo "$UPDATE"
	publish_downloads repo cuda-linux.9.2.148-1.run
}

# At an equal version the two drivers share every path, and DKMS's entry too.
foreign_host() {
	client_create "$1" "$SHARED/repo" "$TESLA_T4"
	add_foreign driver "${2:-$UPDATE}"
	add_foreign program monitor libcuda1 'libcuda.so.1()(64bit)'
}

host_state() {
	client_packages
	# shellcheck disable=SC2016
	in_root sh -ec 'dkms status | sed "s/ (.*//"
		ldconfig -p | grep -E "libcuda|libnvidia"
		find /usr/bin /usr/lib*/ /usr/local /usr/src/nvidia* /etc/OpenCL -type f \
			\( -ipath "*nvidia*" -o -path "*[/b]cuda*" \) ! -name "*.rpmsave" -exec cksum {} + | sort -k 3
		stat -c %h /usr/bin/nvidia-smi
		modinfo -k "$0" -F author nvidia
		grep foreign /tmp/builds' "$ROOT_KERNEL"
}

expect_state() {
	expect_same "$(host_state)" "$1"
	client_is_clean
	in_root test ! -e /var/lib/gpu-stack/move/journal
}

expect_replaced() {
	local packages
	expect_driver "$UPDATE"
	packages=$(client_packages)
	expect_contains "$packages" "monitor 1"
	expect_lacks "$packages" nvidia-
	expect_equal "$(in_root modinfo -k "$ROOT_KERNEL" -F version nvidia)" "$UPDATE"
	expect_status 0 in_root modinfo -k "$ROOT_KERNEL" nvidia
	expect_lacks "$output" foreign
	client_is_clean
	in_root test ! -e /var/lib/gpu-stack/move/journal
}

# Our module is built and then cannot be installed, so the switch fails after the removals.
break_the_switch() {
	in_root tee "/etc/dkms/nvidia-$UPDATE.conf" >/dev/null <<<'POST_INSTALL=../../../../../../tmp/undo'
	in_root tee /tmp/undo >/dev/null <<-'END'
		#!/bin/sh
		[ ! -e /usr/lib/gpu-stack/build-modules ] || find /lib/modules/ -name nvidia.ko -delete
	END
	in_root chmod +x /tmp/undo
}
