#!/bin/bash
# Stand-in modules, against Debian's real kernels, initramfs makers, DKMS 2.8 to 3.2 and systemd.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"
# shellcheck source=tests/lib/prebuilt.sh
source "$TOP/tests/lib/prebuilt.sh"

readonly VERSION=535.261.03

set_up() {
	publish_downloads repo NVIDIA-Linux-x86_64-{180.22-pkg2,340.108,$VERSION}.run \
		"fabricmanager-linux-x86_64-$VERSION-archive.tar.xz"
}

install_cloud_kernel() {
	client_install --no-install-recommends linux-{image,headers}-cloud-amd64 "$@"
	CLOUD=$(in_root ls /lib/modules | grep cloud)
}

test_a_later_kernel_gets_a_module_unaided() {
	client_create apt "$SHARED/repo" "$TESLA_V100"
	client_install gpu-stack-driver-535
	root_enable_debian
	install_cloud_kernel
	expect_equal "$(in_root modinfo -k "$CLOUD" -F version nvidia nvidia-uvm | xargs)" "$VERSION $VERSION"
}

the_blacklist_enters_and_leaves_the_initramfs() {
	local lister=lsinitramfs
	[[ $1 != dracut ]] || lister=lsinitrd
	client_create apt "$SHARED/repo" "$TESLA_V100"
	root_enable_debian
	install_cloud_kernel "$1"
	client_install gpu-stack-driver-535
	output=$(in_root "$lister" "/boot/initrd.img-$CLOUD")
	expect_contains "$output" modprobe.d/gpu-stack.conf
	expect_lacks "$output" nvidia.ko
	client_remove gpu-stack-driver-535
	output=$(in_root "$lister" "/boot/initrd.img-$CLOUD")
	expect_contains "$output" modprobe.d/
	expect_lacks "$output" gpu-stack
}
for_each_manager the_blacklist_enters_and_leaves_the_initramfs initramfs-tools dracut

prebuilt_modules_rebuild_only_an_initramfs_with_nouveau() {
	local image lister=lsinitramfs
	[[ $1 != dracut ]] || lister=lsinitrd
	cp -a "$SHARED/repo" repo
	client_root apt repo "$TESLA_V100"
	root_enable_debian
	client_install --no-install-recommends linux-image-amd64 "$1"
	in_root sh "$SETUP" --modules dkms
	in_root gpu-doctor module --export /root/modules --driver 535 --module proprietary
	gpu-stack build --repo repo "$ROOT/changes/root/modules"
	in_root sh "$SETUP" --modules prebuilt
	image=$(in_root sh -c 'ls /boot/initrd.img-*' | sort -V | tail -n 1)
	in_root cp "$image" /root/image
	client_install gpu-stack-driver-535
	in_root cmp "$image" /root/image

	client_remove gpu-stack-driver-535
	in_root sh -ec 'mkdir -p /etc/dracut.conf.d /etc/initramfs-tools
		echo nouveau >>/etc/initramfs-tools/modules
		echo "add_drivers+=\" nouveau \"" >/etc/dracut.conf.d/nouveau.conf
		if [ "$1" = dracut ]; then dracut --force "$2" "${2#*img-}"; else update-initramfs -u; fi' sh "$1" "$image"
	expect_contains "$(in_root "$lister" "$image")" /nouveau.ko
	client_install gpu-stack-driver-535
	expect_contains "$(in_root "$lister" "$image")" modprobe.d/gpu-stack.conf
}
for_each_manager prebuilt_modules_rebuild_only_an_initramfs_with_nouveau initramfs-tools dracut

# 180.22 has no dkms.conf, and that of 340 comes in two parts.
test_old_layouts_build() {
	IGNORE='kernel-too-new'
	client_create apt "$SHARED/repo" "$GEFORCE_8800"
	in_root env "GPU_STACK_IGNORE=$IGNORE" gpu-doctor driver 180
	client_install gpu-stack-driver-180
	expect_driver 180.22
	in_root env "GPU_STACK_IGNORE=$IGNORE" gpu-doctor driver 340
	expect_equal "$(in_root modinfo -k "$ROOT_KERNEL" -F version nvidia nvidia-uvm | xargs)" "340.108 340.108"
}

test_systemd_accepts_and_wants_the_units() {
	local units=(gpu-stack-{devices,test}.service nvidia-{fabricmanager,persistenced}.service)
	client_create apt "$SHARED/repo" "$TESLA_V100"
	root_enable_debian
	client_install --no-install-recommends systemd udev gpu-stack-driver-535-fabricmanager
	expect_status 0 in_root systemd-analyze verify --man=no "${units[@]}"
	expect_equal "$output" ""
	expect_status 0 in_root env SYSTEMD_LOG_LEVEL=debug systemd-analyze verify --man=no multi-user.target
	expect_equal "$(grep -oP 'Installed new job \K(gpu-stack|nvidia)[^/]*(?=/start)' <<<"$output" | sort | xargs)" \
		"${units[*]}"
}

run_tests "$@"
