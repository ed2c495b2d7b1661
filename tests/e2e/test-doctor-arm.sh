#!/bin/bash
# gpu-doctor judges the copy of an Arm server by that server's architecture.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/doctor.sh"
source "$TOP/tests/lib/cards.sh"

# shellcheck disable=SC2034
HOST_ARCHITECTURE=aarch64
readonly KERNEL=6.8.0-40-generic-64k DRIVER=580.126.09 LIBRARIES=/usr/lib/aarch64-linux-gnu
readonly ONLINING=/sys/devices/system/memory/auto_online_blocks

make_grace() {
	make_host host ubuntu 24.04 "$KERNEL" "${1:-$GH200}"
	host_driver host "$DRIVER" open
	host_load host "$DRIVER"
	host_stack host 12.9.1
}

test_a_healthy_node() {
	make_grace
	host_gcc host 13.2.0
	mkdir -p host/usr/lib/gcc/x86_64-linux-gnu/13.9.0
	# This is what an emulator shows.
	host_file host /proc/sys/kernel/arch x86_64
	expect_clean
	expect_fact '"\(.host.architecture) \(.host.gcc)"' "aarch64 13.2.0"
	expect_fact '.kernels[0].module_version' "$DRIVER"
}

test_the_package_manager_decides_the_architecture() {
	local row
	for row in "ubuntu 24.04 dpkg" "rocky 9.4 rpm"; do
		read -ra row <<<"$row"
		rm -rf host
		make_host host "${row[@]:0:2}" "$KERNEL" "$GH200"
		HOST_ARCHITECTURE=x86_64 host_elf host /bin/sh
		host_elf host "/usr/bin/${row[2]}"
		capture gpu-doctor check --root host --json
		expect_fact .host.architecture aarch64
	done
}

test_what_was_never_released_for_arm_is_refused() {
	make_host host ubuntu 20.04 5.4.0-54-generic "$TESLA_V100"
	expect_check 1 refuse:wrong-architecture --toolkit 10.2
	expect_finding wrong-architecture "CUDA 10.2 for aarch64" "Use CUDA 11.0 or later."
	expect_check 1 refuse:wrong-architecture --stack 9.2
	expect_check 1 refuse:wrong-architecture --driver 440.100
	expect_clean --stack 11.0 --driver 450.51.06
	echo "== a preview that the repository has for this architecture exists"
	host_catalog host "driver 440.100 proprietary" "stack 10.2 10.2.89"
	expect_clean --stack 10.2 --driver 440.100
}

test_a_library_of_the_other_architecture_is_damage() {
	make_grace
	HOST_ARCHITECTURE=x86_64 host_elf host "$LIBRARIES/libcuda.so.$DRIVER"
	expect_check 1 "refuse:library-damaged warn:library-missing"
	expect_finding library-damaged "is for another architecture"
}

test_containers_get_the_libraries_in_arm_folders() {
	make_grace
	card_information host "$FIRST_CARD" 0
	expect_status 0 gpu-doctor cdi --root host
	expect_contains "$output" "$LIBRARIES/libcuda.so.1"
	expect_lacks "$output" x86_64
}

test_jetson_is_named_and_refused() {
	local sign
	for sign in /etc/nv_tegra_release /sys/module/nvgpu /sys/firmware/devicetree/base/model; do
		rm -rf host
		make_host host ubuntu 22.04 5.15.148-tegra "$A100"
		host_file host "$sign" "NVIDIA Jetson AGX Orin Developer Kit"
		expect_check 1 refuse:unsupported-architecture --stack 12.2
		expect_finding unsupported-architecture "is a Jetson" JetPack
	done
}

test_grace_cards_need_the_open_modules() {
	local card
	for card in "$GH200" 2348 "$GB200" "$GB300" "$GB10"; do
		rm -rf host
		make_host host ubuntu 24.04 "$KERNEL" "$card"
		host_file host /usr/bin/nvidia-imex
		expect_clean --driver "$DRIVER" --module open
		expect_check 1 refuse:module-flavour --driver "$DRIVER" --module proprietary
	done
}

test_grace_hopper_needs_driver_535() {
	make_host host ubuntu 22.04 5.15.0-91-generic-64k "$GH200"
	expect_check 1 refuse:driver-older-than-gpu --driver 525.147.05 --module open
}

test_images_name_grace_cards() {
	local name
	make_host host ubuntu 24.04 "$KERNEL"
	host_file host /usr/bin/nvidia-imex
	for name in gh200 gb200 gb300 gb10 hopper; do
		GPU_STACK_GPUS=$name expect_check 1 refuse:module-flavour --driver "$DRIVER" --module proprietary
	done
	HOST_ARCHITECTURE=x86_64 host_elf host /bin/sh
	GPU_STACK_GPUS=hopper expect_clean --driver "$DRIVER" --module proprietary
}

test_gpu_memory_must_be_movable() {
	make_grace
	host_file host "$ONLINING" online_movable
	expect_clean
	host_file host "$ONLINING" online
	host_file host /proc/cmdline "ro memhp_default_state=online"
	expect_check 0 warn:gpu-memory-offline
	expect_finding gpu-memory-offline "Take memhp_default_state=online off"
	host_file host /proc/driver/nvidia/params 'CoherentGPUMemoryMode: "driver"'
	expect_clean
	rm -r host
	make_grace "$GB10"
	host_file host "$ONLINING" offline
	expect_clean
}

# expect_headers DISTRIBUTION VERSION KERNEL PACKAGES [DEB...]
expect_headers() {
	local deb
	rm -rf host
	make_host host "$1" "$2" "$3" "$GH200"
	rm -r "host/lib/modules/$3/build"
	for deb in "${@:5}"; do
		host_deb host "$deb" 6.8.0-40.40
	done
	capture gpu-doctor check --root host --json --driver "$DRIVER" --module open
	expect_finding headers-missing "install $4"
}

test_headers_of_kernels_with_large_pages() {
	local both=(linux-image-generic-hwe-22.04 linux-image-generic-64k-hwe-22.04)
	expect_headers ubuntu 22.04 "$KERNEL" "linux-headers-$KERNEL linux-headers-generic-64k-hwe-22.04" "${both[@]}"
	expect_headers ubuntu 22.04 6.8.0-40-generic "linux-headers-6.8.0-40-generic linux-headers-generic-hwe-22.04" \
		"${both[@]}"
	expect_headers rocky 9.4 5.14.0-427.el9.aarch64+64k "kernel-64k-devel-5.14.0-427.el9.aarch64 kernel-64k-devel"
	expect_headers ol 9.5 5.15.0-306.el9uek.aarch64.64k "kernel-uek64k-devel-5.15.0-306.el9uek.aarch64 "
	expect_headers sles 15.6 6.4.0-150600.21-64kb "kernel-64kb-devel=6.4.0-150600.21 kernel-64kb-devel"
	expect_finding dkms-missing PackageHub/15.6/aarch64
}

expect_next_kernel() {
	capture gpu-doctor check --root host --json
	expect_fact '.kernels[] | select(.boots_next) | .release' "$1"
}

test_the_next_kernel_follows_grubs_order_of_flavours() {
	make_grace
	host_kernel host 6.8.0-45-generic
	expect_next_kernel 6.8.0-45-generic
	host_file host /etc/default/grub.d/a.cfg GRUB_FLAVOUR_ORDER=generic-64k
	# shellcheck disable=SC2016
	host_file host /etc/default/grub.d/b.cfg 'GRUB_FLAVOUR_ORDER="nvidia-64k $GRUB_FLAVOUR_ORDER"'
	expect_next_kernel "$KERNEL"
}

test_the_next_kernel_under_rpm() {
	local small=5.14.0-427.el9.aarch64
	make_host host rocky 9.4 "$small" "$GH200"
	host_kernel host "$small+64k"
	host_file host /boot/grub2/grubenv "saved_entry=0123abcd-$small+64k"
	expect_next_kernel "$small+64k"
	host_file host /boot/grub2/grubenv "saved_entry=0123abcd-$small"
	expect_next_kernel "$small"
	rm -r host
	make_host host sles 15.6 6.4.0-150600.21-64kb "$GH200"
	mv host/boot/{vmlinuz,Image}-6.4.0-150600.21-64kb
	mkdir host/lib/modules/6.4.0-150600.23-64kb
	expect_next_kernel 6.4.0-150600.21-64kb
}

test_advice_names_what_exists_for_arm() {
	make_host host ubuntu 24.04 "$KERNEL" "$GH200"
	host_catalog host "driver $DRIVER proprietary" "stack 12.9 12.9.1"
	expect_status 1 gpu-doctor check --root host --stack 12.9
	expect_contains "$output" "NVIDIA-Linux-aarch64-"
}

test_frameworks_have_fewer_builds() {
	make_grace
	expect_clean --for pytorch-2.8
	expect_finding framework-stack "build for CUDA 12.9"
	expect_error gpu-doctor check --root host --for pytorch-2.1
	expect_contains "$output" "no CUDA for pytorch-2.1 on aarch64"
	expect_error gpu-doctor check --root host --for torch7
}

test_the_guard_refuses_the_other_architecture() {
	make_grace
	expect_status 1 gpu-doctor guard --root host <<<"install gpu-stack-12.9 12.9.1 x86_64"
	expect_contains "$output" wrong-architecture
	expect_status 0 gpu-doctor guard --root host <<<"install gpu-stack-12.9 12.9.1 aarch64"
	expect_status 1 gpu-doctor guard --root host --apt \
		<<<$'VERSION 2\n\ngpu-stack-12.9 - < 12.9.1-1 /a_b/gpu-stack-12.9_12.9.1-1_amd64.deb'
	expect_status 1 gpu-doctor guard --root host --dnf5 \
		<<<'{"return":{"trans_packages":[{"action":"I","arch":"x86_64","name":"gpu-stack-12.9","version":"12.9.1"}]}}'
	expect_contains "$output" wrong-architecture
}

run_tests "$@"
