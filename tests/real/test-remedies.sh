#!/bin/bash
# The remedies of the findings about an installed driver, pasted.
# shellcheck disable=SC2016,SC2154
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/remedies.sh"
source "$TOP/tests/lib/kernels.sh"

set_up() {
	kernels_build 1 2
}

test_a_booted_root_cannot_reach_the_kernel() {
	local sys_module=16 sys_rawio=17 sys_admin=21 sys_boot=22 sys_time=25 syslog=34 held bit
	booted_root apt
	held=$(as_user admin sudo sed -n 's/^CapBnd:\t/0x/p' /proc/self/status)
	for bit in "$sys_module" "$sys_rawio" "$sys_admin" "$sys_boot" "$sys_time" "$syslog"; do
		expect_equal "$((held >> bit & 1))" 0
	done
	expect_same "$(in_root stat -f -c %T /proc/sys/kernel /sys | sort -u)" "$(stat -f -c %T "$ROOT/host")"
	in_root test ! -e /run/processes/sys
	in_root mknod /dev/another-null c 1 3
	expect_error in_root cat /dev/another-null
	expect_contains "$output" "Permission denied"
	expect_equal "$(in_root sed -n 's/^ *\(.*\):.*/\1/p' /proc/self/net/dev | matching -x -e lo -e 'e.*')" lo
}

module_missing() {
	booted_node "$1"
	in_root dkms remove "nvidia/$UPDATE" --all
	in_root reboot
	expect_cure module-missing
}
for_each_manager module_missing apt dnf

test_module_missing_after_a_build_that_failed() {
	booted_node apt
	in_root dkms remove "nvidia/$UPDATE" --all
	in_root touch "/tmp/fail-$UPDATE"
	expect_status 1 in_root /usr/lib/gpu-stack/build-modules
	in_root rm "/tmp/fail-$UPDATE"
	in_root reboot
	expect_cure module-missing
}

# A node on a kernel of the stand-in distribution, which has since got a second one without headers.
get_a_kernel_without_headers() {
	booted_root "$1"
	kernels_use 1
	client_install "$(kernel_package)"
	[[ $1 != zypper ]] || client_install kernel-default-devel
	in_root gpu-doctor driver --prepare
	client_install gpu-stack-driver-535
	in_root reboot
	kernels_offer 2
	client_refresh
	case $1 in
	apt) client_install "linux-image-$(kernel_release 2)" ;;
	dnf) client_install kernel-core-5.14.0-2.el9 ;;
	zypper) client_install --oldpackage kernel-default-6.4.0-2.1 ;;
	esac
}

next_kernel_module() {
	get_a_kernel_without_headers "$1"
	expect_cure next-kernel-module
	in_root reboot
	expect_status 0 run_check
}
for_each_manager next_kernel_module apt dnf zypper

test_module_missing_from_another_packagers_driver() {
	booted_root apt
	add_foreign driver "$UPDATE"
	in_root dkms remove "nvidia/$UPDATE" --all
	in_root tee -a "/usr/src/nvidia-$UPDATE/build" <<<'cp nvidia.ko nvidia-uvm.ko'
	in_root tee -a "/usr/src/nvidia-$UPDATE/dkms.conf" <<<'BUILT_MODULE_NAME[1]=nvidia-uvm DEST_MODULE_LOCATION[1]=/updates'
	in_root dkms add "nvidia/$UPDATE"
	root_script /etc/booted/after-load/their-udev-rule '[[ $1 == nvidia ]] || exit 0' 'modprobe nvidia-uvm' \
		'mknod -m 666 /dev/nvidiactl c 195 255' 'mknod -m 666 /dev/nvidia0 c 195 0' 'mknod -m 666 /dev/nvidia-uvm c 235 0'
	expect_cure module-missing
}

test_module_missing_from_a_runfile() {
	booted_root apt
	root_runfile_driver "$FIRST"
	expect_cure module-missing
}

test_driver_mismatch() {
	booted_node apt
	in_root sed -i "s/$UPDATE/$FIRST/" "/lib/modules/$ROOT_KERNEL/updates/dkms/nvidia.ko"
	in_root reboot
	expect_cure driver-mismatch
}

test_reboot_needed_after_an_install() {
	booted_root apt
	client_install gpu-stack-12.2
	expect_cure reboot-needed
}

test_reboot_needed_after_a_move() {
	booted_node apt
	in_root gpu-doctor driver "$FIRST"
	expect_cure reboot-needed
}

# nouveau is in the initramfs too, as on a machine with a boot splash.
boot_with_nouveau() {
	root_module nouveau
	if [[ $MANAGER == apt ]]; then
		root_file /etc/initramfs-tools/modules nouveau
		in_root update-initramfs -c -k "$ROOT_KERNEL"
	else
		# This is a generic image, which lacks the files of /etc/modprobe.d.
		root_script /usr/lib/dracut/modules.d/50splash/module-setup.sh 'set +eu' \
			'installkernel() { instmods nouveau; }'
		root_file /etc/dracut.conf.d/site.conf 'dracutmodules="base splash"'
		in_root dracut --kver "$ROOT_KERNEL"
	fi
	in_root reboot
}

test_reboot_needed_while_nouveau_holds_the_card() {
	booted_root apt
	boot_with_nouveau
	client_install gpu-stack-12.2
	expect_cure reboot-needed
}

nouveau_is_not_blacklisted() {
	booted_node "$1"
	in_root sh -ec 'grep -rl nouveau /usr/lib/modprobe.d /usr/lib/dracut/dracut.conf.d | xargs rm'
	boot_with_nouveau
	expect_cure gpu-held-by-other-driver
}
for_each_manager nouveau_is_not_blacklisted apt dnf

test_the_initramfs_is_older_than_the_blacklist() {
	booted_root apt
	boot_with_nouveau
	in_root cp -p "/boot/initrd.img-$ROOT_KERNEL" /root
	client_install gpu-stack-12.2
	in_root cp -p "/root/initrd.img-$ROOT_KERNEL" /boot
	in_root reboot
	expect_cure gpu-held-by-other-driver
}

test_device_node_missing() {
	booted_node apt
	in_root rm /dev/nvidia0 /dev/nvidia-uvm
	expect_cure device-node-missing
}

no_driver() {
	booted_root "$1"
	expect_cure no-driver
}
for_each_manager no_driver apt dnf zypper

test_no_driver_beside_a_toolkit() {
	booted_root apt
	client_install gpu-stack-12.2-toolkit
	expect_cure no-driver
}

driver_withdrawn() {
	booted_node "$1"
	own_repository
	gpu-stack remove --repo repo "gpu-stack-driver-535=$UPDATE"
	client_upgrade
	expect_cure driver-withdrawn
}
for_each_manager driver_withdrawn apt dnf

test_gpu_dropped_after_a_change_of_card() {
	booted_root apt
	client_install gpu-stack-driver-535
	echo "0x$TESLA_K80" >"$ROOT/host/sys/bus/pci/devices/0000:01:00.0/device"
	in_root reboot
	expect_cure gpu-dropped
}

test_module_flavour_after_a_change_of_card() {
	booted_node apt
	in_root gpu-doctor driver "$UPDATE" --module open
	echo "0x$TESLA_V100" >"$ROOT/host/sys/bus/pci/devices/0000:01:00.0/device"
	in_root reboot
	expect_cure module-flavour
}

move_unfinished() {
	booted_node "$1"
	in_root rm /usr/sbin/depmod
	root_script /usr/sbin/depmod '! grep -qsx step=switch /var/lib/gpu-stack/move/journal || kill -KILL -1' \
		'exec -a depmod /usr/bin/kmod "$@"'
	capture in_root sh -ec 'gpu-doctor driver "$1" || true' sh "$FIRST"
	in_root ln -sf ../bin/kmod /usr/sbin/depmod
	expect_cure move-unfinished
}
for_each_manager move_unfinished apt dnf

driver_update_failed() {
	booted_root "$1"
	in_root gpu-doctor driver "$FIRST"
	client_install gpu-stack-driver-535
	in_root gpu-doctor driver --follow
	in_root reboot
	in_root touch "/tmp/fail-$UPDATE"
	capture client_upgrade
	in_root rm "/tmp/fail-$UPDATE"
	expect_cure driver-update-failed
}
for_each_manager driver_update_failed apt dnf

test_kernel_loses_module() {
	get_a_kernel_without_headers apt
	client_install linux-headers-lab
	in_root /usr/lib/gpu-stack/build-modules
	client_run remove "linux-headers-$(kernel_release 1)"
	in_root mv /etc/apt/sources.list.d/distro.list /root
	expect_refused kernel-loses-module in_root gpu-doctor driver "$FIRST"
	in_root mv /root/distro.list /etc/apt/sources.list.d
	client_refresh
	paste_remedy kernel-loses-module
	in_root gpu-doctor driver "$FIRST"
}

# The double of libcuda stands in for the card.
test_last_test() {
	booted_root apt
	client_install gpu-stack-driver-535
	in_root reboot
	in_root sh -ec 'cat >"$1"' sh "/usr/lib/x86_64-linux-gnu/libcuda.so.$UPDATE" <"$BUILD/tests/fake-cuda/libcuda.so.1"
	root_file /var/lib/gpu-stack/last-test "failed $UPDATE 1700000000 wrong sum"
	expect_reported last-test
	paste_remedy last-test
	take_report
	expect_contains "$report" "The GPU test after boot passed"
}

run_tests "$@"
