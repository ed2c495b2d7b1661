#!/bin/bash
# Where a rule for our own driver on a booted machine does not apply, another takes its place.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/doctor.sh"
source "$TOP/tests/lib/outside.sh"

unset CUDA_VISIBLE_DEVICES
readonly KERNEL=5.15.0-25-generic SYSTEM=/usr/lib/x86_64-linux-gnu COMPAT=/usr/local/cuda-12.9/compat \
	OPERATOR=/run/nvidia/driver R535=535.261.03 R570=570.172.08 R575=575.57.08 R580=580.95.05 \
	BRANCHES=535,550,560,565,570,575 RTX_4090=2684 L40S=26b9

# make_compat_node DRIVER DEVICE...: CUDA 12.9 with its compat folder, which is on no path yet.
make_compat_node() {
	rm -rf host
	make_host host ubuntu 22.04 "$KERNEL" "${@:2}"
	host_driver host "$1"
	host_load host "$1"
	host_stack host 12.9.1
	host_compat host "$COMPAT" "$R575" "$BRANCHES"
}

test_compat_over_a_later_driver() {
	make_compat_node "$R580" "$H100"
	expect_clean
	LD_LIBRARY_PATH=$COMPAT expect_check 1 refuse:compat-library
	expect_finding compat-library "$COMPAT" "error 803" "Take it out of LD_LIBRARY_PATH"
	host_file host /etc/ld.so.conf.d/00-compat.conf "$COMPAT"
	expect_check 1 refuse:compat-library
	expect_finding compat-library "'1s/^/#/' /etc/ld.so.conf.d/00-compat.conf"
	make_compat_node "$R535" "$H100"
	LD_LIBRARY_PATH=$COMPAT expect_clean
	expect_fact .driver.version "$R535"
}

test_compat_within_the_drivers_branch() {
	make_compat_node "$R575" "$RTX_4090"
	LD_LIBRARY_PATH=$COMPAT expect_clean
	make_compat_node 575.64.05 "$H100"
	LD_LIBRARY_PATH=$COMPAT expect_check 0 warn:compat-library
}

test_compat_on_a_geforce() {
	make_compat_node "$R535" "$RTX_4090"
	expect_clean
	LD_LIBRARY_PATH=$COMPAT expect_check 1 refuse:compat-library
	expect_finding compat-library "$COMPAT" "error 804"
	make_compat_node "$R535" "$L40S"
	LD_LIBRARY_PATH=$COMPAT expect_clean
	host_card_information host 0000:01:00.0 "NVIDIA GeForce RTX 4090" 0
	LD_LIBRARY_PATH=$COMPAT expect_check 1 refuse:compat-library
	make_compat_node "$R535" "$RTX_4090" "$L40S"
	LD_LIBRARY_PATH=$COMPAT expect_check 0 warn:compat-library
}

test_compat_over_a_branch_that_it_does_not_name() {
	make_compat_node 545.29.06 "$H100"
	LD_LIBRARY_PATH=$COMPAT expect_check 1 refuse:compat-library
	expect_finding compat-library "only on branches 535, 550, 560, 565, 570, 575"
	host_compat host "$COMPAT" "$R575"
	LD_LIBRARY_PATH=$COMPAT expect_clean
	expect_finding not-checked "does not say whether it runs on driver 545.29.06"
}

test_compat_that_has_dropped_the_card() {
	make_compat_node "$R535" "$TESLA_V100"
	LD_LIBRARY_PATH=$COMPAT expect_clean
	host_compat host "$COMPAT" 590.44.01 535,550,570,575,580,590
	LD_LIBRARY_PATH=$COMPAT expect_check 1 refuse:compat-library
	expect_finding compat-library "last branch is 580"
}

test_compat_too_old_for_the_toolkit() {
	make_compat_node "$R535" "$H100"
	rm host/usr/local/cuda
	host_stack host 13.0.2
	host_compat host /usr/local/cuda-13.0/compat "$R580" 535,550,570,575,580
	expect_check 1 refuse:driver-too-old
	LD_LIBRARY_PATH=/usr/local/cuda/compat expect_clean
	LD_LIBRARY_PATH=$COMPAT expect_check 1 refuse:driver-too-old
	expect_finding driver-too-old "$COMPAT" "compat package of CUDA 13.0"
}

test_compat_that_only_a_login_script_names() {
	make_compat_node "$R535" "$H100"
	host_file host /etc/profile.d/lab.sh "export LD_LIBRARY_PATH=$COMPAT"
	expect_clean
	expect_check 0 warn:compat-library --driver "$R580"
	expect_clean --driver "$R570"
	host_driver host "$R580"
	rm host/usr/share/gpu-stack/installed/gpu-stack-driver-535-dkms
	host_load host "$R580"
	expect_check 0 warn:compat-library
	expect_finding compat-library /etc/profile.d/lab.sh:1
}

test_compat_unpacked_in_a_folder_of_any_name() {
	make_compat_node "$R535" "$H100"
	host_compat host /opt/newer "$R575" "$BRANCHES"
	LD_LIBRARY_PATH=/opt/newer expect_clean
	host_compat host /opt/newer "$R575"
	LD_LIBRARY_PATH=/opt/newer expect_check 1 "refuse:driver-mismatch warn:library-missing"
}

test_compat_that_the_runtime_mounts_into_a_system_folder() {
	local device
	for device in "$H100" "$RTX_4090"; do
		rm -rf host
		make_container host "$R535" "$device"
		host_compat host "$COMPAT" "$R575" "$BRANCHES"
		host_compat host "$SYSTEM" "$R575" "$BRANCHES"
		[[ $device == "$RTX_4090" ]] || expect_clean
	done
	expect_check 1 refuse:compat-library
	expect_finding compat-library "error 804" "out of the image"
}

test_container_whose_libraries_are_not_the_modules() {
	make_container host "$R535" "$H100"
	expect_clean
	expect_finding not-checked "from a container"
	host_library host "$SYSTEM" libnvidia-ml "$R570"
	expect_check 1 refuse:driver-mismatch
	expect_finding driver-mismatch "libnvidia-ml.so.$R570" "module is $R535"
}

test_container_with_a_driver_in_its_image() {
	make_container host "$R535" "$H100"
	rm host/proc/self/mountinfo
	host_deb host libnvidia-compute-535 "$R535-0ubuntu1"
	expect_clean
	expect_finding driver-shadowed "only while the host stays on $R535"
	host_load host "$R570"
	expect_check 1 refuse:driver-mismatch
	rm host/dev/nvidia*
	expect_check 1 "warn:driver-mismatch refuse:device-node-missing"
	rm -r host/proc/driver
	expect_clean
	expect_finding driver-not-loaded "no GPU can be used here"
}

test_container_without_libcuda() {
	make_container host "$R535" "$H100"
	rm host/proc/self/mountinfo "host$SYSTEM"/libcuda.*
	expect_check 1 refuse:driver-incomplete
	expect_finding driver-incomplete NVIDIA_DRIVER_CAPABILITIES=compute,utility
	rm "host$SYSTEM"/libnvidia-ml.*
	expect_check 1 refuse:driver-incomplete
	expect_finding driver-incomplete "none of the driver's libraries"
	rm host/dev/nvidia*
	expect_clean
	expect_finding no-driver "--gpus all"
}

test_pod_with_the_driver_in_one_folder() {
	make_container host "$R535" "$H100"
	rm -r host/.dockerenv "host$SYSTEM"
	host_file host /proc/self/mountinfo "31 29 254:16 / /usr/local/nvidia ro - squashfs /dev/vdb ro"
	host_lent_libraries host /usr/local/nvidia/lib64 "$R535"
	LD_LIBRARY_PATH=/usr/local/nvidia/lib64 expect_clean
	expect_fact '[.host.place, .driver.origin] | join(" ")' "container outside"
	expect_check 1 refuse:driver-incomplete
	expect_finding driver-incomplete "ldconfig /usr/local/nvidia/lib64"
}

test_container_with_empty_libraries() {
	make_container host "$R535" "$H100"
	: >"host$SYSTEM/libcuda.so.$R570"
	expect_clean
	host_link host "$SYSTEM/libcuda.so.1" "libcuda.so.$R570"
	expect_check 1 "refuse:driver-incomplete refuse:library-damaged"
	expect_finding driver-incomplete "libcuda.so.$R570 is an empty file"
}

test_container_without_a_card() {
	make_container host "$R535" "$H100" "$H100"
	rm host/dev/nvidia0
	expect_clean
	rm host/dev/nvidia1
	expect_check 1 refuse:gpu-hidden
}

test_container_is_judged_by_its_own_cards() {
	make_container host "$R580" "$H100" "$TESLA_V100"
	host_stack host 13.0.2
	host_card_information host 0000:01:00.0 "NVIDIA H100" 1
	host_card_information host 0000:02:00.0 "Tesla V100" 0
	expect_check 0 warn:gpu-too-old
	mv host/dev/nvidia0 .
	expect_clean
	expect_finding gpu-hidden 0000:02:00.0
	mv nvidia0 host/dev
	rm -r host/dev/nvidia1 host/proc/driver/nvidia/gpus/0000:01:00.0
	expect_check 1 refuse:gpu-too-old
}

test_a_variable_that_hides_every_card() {
	local list
	make_compat_node "$R580" "$H100" "$H100"
	for list in "" -1 2 2,0 NoDevFiles; do
		CUDA_VISIBLE_DEVICES=$list expect_check 0 warn:gpu-hidden
	done
	for list in 0 1,0 1,7 GPU-8932f937 MIG-8932f937; do
		CUDA_VISIBLE_DEVICES=$list expect_clean
	done
}

test_wsl_that_is_lent_no_gpu() {
	make_wsl host
	host_stack host 12.2.2
	expect_clean
	expect_finding not-checked "WSL does not show the cards"
	rm host/usr/lib/wsl/lib/lib{cuda,nvidia}*
	expect_check 1 refuse:no-driver
	expect_finding no-driver "driver in Windows, not here"
	expect_check 0 warn:no-driver --stack 12.2
	expect_clean --toolkit 12.2
	rm host/dev/dxg
	expect_check 1 refuse:no-driver
	expect_finding no-driver /dev/dxg
	rm -r host/usr/lib/wsl host/mnt/wsl
	mkdir host/mnt/c
	host_file host /proc/sys/kernel/osrelease 4.4.0-19041-Microsoft
	expect_check 1 refuse:no-driver
	expect_finding no-driver "WSL 1"
}

test_wsl_with_a_kernel_of_ones_own() {
	make_wsl host
	host_file host /proc/sys/kernel/osrelease 6.6.36-custom
	expect_clean
	expect_check 1 refuse:driver-from-outside --driver "$R535"
}

test_wsl_with_a_linux_driver() {
	make_wsl host
	host_lent_libraries host "$SYSTEM" "$R535"
	host_deb host libnvidia-compute-535 "$R535-0ubuntu1"
	expect_clean
	LD_LIBRARY_PATH=$SYSTEM expect_check 1 "refuse:driver-shadowed warn:driver-shadowed"
	expect_finding driver-shadowed "$SYSTEM/libcuda.so.$R535" "apt remove libnvidia-compute-535"
}

test_wsl_whose_loader_lacks_the_folder() {
	((EUID == 0)) || skip "ldconfig -r needs root"
	make_wsl host
	gcc -shared -nostdlib -x c -Wl,-soname,libcuda.so.1 -o host/usr/lib/wsl/lib/libcuda.so.1 /dev/null
	rm host/usr/lib/wsl/lib/libnvidia-ml.so.1
	ldconfig -r host 2>/dev/null
	expect_clean
	rm host/etc/ld.so.conf.d/ld.wsl.conf
	ldconfig -r host 2>/dev/null
	expect_check 1 refuse:driver-incomplete
}

test_the_version_of_windows_driver() {
	make_wsl host
	host_stack host 13.0.2
	expect_clean
	expect_finding driver-version-unknown nvidia-smi
	expect_clean --stack 13.0
	expect_finding driver-version-unknown nvidia-smi
	host_file host /usr/lib/wsl/lib/libnvidia-gpucomp.so.575.64.04
	expect_check 1 refuse:driver-too-old
	host_file host /usr/lib/wsl/lib/libnvidia-gpucomp.so.590.52.01
	expect_clean
	expect_fact .driver.version 590.52.01
}

test_container_on_wsl() {
	make_wsl host
	host_file host /.dockerenv
	mkdir -p "host$SYSTEM"
	mv host/usr/lib/wsl/lib/* "host$SYSTEM"
	expect_clean
	rm "host$SYSTEM"/libcuda.*
	expect_check 1 refuse:driver-incomplete
}

test_an_image_says_what_was_not_checked() {
	make_node
	expect_clean
	expect_fact '[.findings[] | select(.id == "not-checked")] | length' 0
	rm -r host/proc host/run host/var/lib/dkms
	host_file host /usr/local/cuda-9/bin/nvcc
	expect_clean
	expect_finding not-checked "image or a chroot" "nvidia.ko.xz is unknown" "toolkit in /usr/local/cuda-9"
}

test_a_machine_without_a_driver_says_which_cards_it_left_out() {
	make_host host ubuntu 22.04 "$KERNEL"
	host_gpu host "$H100" vfio-pci
	expect_clean
	expect_finding gpu-passed-through vfio-pci
	rm -r host/sys
	expect_clean
	expect_finding not-checked "PCI bus"
}

# make_managed_node FOLDER: the module is loaded, and the only libraries are in FOLDER.
make_managed_node() {
	rm -rf host
	make_host host ubuntu 22.04 "$KERNEL" "$H100"
	host_load host "$R570"
	host_lent_libraries host "$1" "$R570"
}

guard_driver() {
	gpu-doctor guard --root host <<<"install gpu-stack-driver-580-dkms $R580-1"
}

test_the_gpu_operators_driver() {
	make_managed_node "$OPERATOR$SYSTEM"
	mv host/dev "host$OPERATOR"
	mkdir host/dev
	host_stack host 12.8.1
	expect_clean
	expect_fact '[.driver.origin, .driver.version] | join(" ")' "outside $R570"
	expect_check 1 refuse:driver-from-outside --driver "$R580"
	expect_finding driver-from-outside "$OPERATOR" "GPU Operator"
	expect_status 1 guard_driver
	expect_contains "$output" driver-from-outside
	expect_status 0 gpu-doctor guard --root host <<<"install gpu-stack-12.8-runtime 12.8.1-1"
	expect_check 1 refuse:driver-too-old --stack 13.0

	rm -r "host$OPERATOR/usr"
	host_load host "$R570"
	expect_check 1 "refuse:driver-mismatch warn:next-kernel-module"
	expect_status 0 guard_driver
}

test_the_gpu_operators_driver_can_fail_too() {
	make_managed_node "$OPERATOR/usr/lib64"
	expect_clean
	rm host/sys/bus/pci/devices/0000:01:00.0/driver
	expect_check 1 refuse:gpu-unclaimed
	host_load host "$R570"
	rm host/dev/nvidia*
	expect_check 1 refuse:device-node-missing
	host_load host "$R535"
	expect_check 1 refuse:driver-mismatch
	rm -r host/proc/driver host/sys/bus/pci/devices/0000:01:00.0/driver
	expect_check 1 refuse:driver-not-loaded
	expect_finding driver-not-loaded "log of the GPU Operator"
	expect_lacks "$(gojq .findings <<<"$output")" sudo
}

test_the_gpu_operator_beside_our_driver() {
	make_compat_node "$R580" "$H100"
	host_link host "$OPERATOR" /
	expect_clean
	rm "host$OPERATOR"
	host_lent_libraries host "$OPERATOR$SYSTEM" "$R570"
	expect_check 0 warn:driver-shadowed
	host_load host "$R570"
	capture gpu-doctor check --root host --json
	expect_equal "$exit_status" 1
	expect_fact '.findings[] | select(.id == "driver-shadowed") | .level' refuse
}

test_gkes_driver() {
	local folder=/home/kubernetes/bin/nvidia/lib64
	make_managed_node "$folder"
	expect_clean
	host_file host /etc/ld.so.conf "$folder"
	expect_clean
	expect_check 1 refuse:driver-from-outside --driver "$R580"
	expect_finding driver-from-outside GKE
}

make_ubuntu_driver_node() {
	make_host host ubuntu 22.04 "$KERNEL" "$1"
	host_lent_libraries host "$SYSTEM" "$R535"
	host_module host "$KERNEL" "$R535"
	host_load host "$R535"
	host_deb host libnvidia-compute-535 "$R535-0ubuntu1"
}

test_another_packagers_driver_that_is_half_installed() {
	make_ubuntu_driver_node "$H100"
	host_deb host nvidia-container-toolkit 1.17.8-1 "install ok half-configured"
	expect_clean
	host_deb host nvidia-dkms-535 "$R535-0ubuntu1" "install ok half-configured"
	expect_check 0 warn:driver-incomplete
	expect_finding driver-incomplete "installing nvidia-dkms-535." "dpkg --configure -a"
}

test_another_packagers_driver_that_lacks_a_library() {
	make_ubuntu_driver_node "$H100"
	host_library host "$SYSTEM" libnvidia-ml "$R570"
	expect_check 1 refuse:driver-mismatch
	rm "host$SYSTEM"/libnvidia-ml.*
	expect_check 0 warn:driver-incomplete
	expect_finding driver-incomplete "no libnvidia-ml"
	rm "host$SYSTEM/libcuda.so.1"
	expect_check 1 "refuse:driver-incomplete refuse:driver-mismatch"
	expect_finding driver-incomplete "does not find $SYSTEM/libcuda.so.$R535"
}

test_another_packagers_driver_is_not_changed_with_our_command() {
	make_ubuntu_driver_node "$TESLA_K80"
	host_catalog host "driver 470.256.02 proprietary"
	expect_check 1 refuse:gpu-dropped
	expect_finding gpu-dropped "this driver's packager"
	expect_lacks "$output" "gpu-doctor driver"
}

test_another_packagers_ready_built_modules() {
	make_ubuntu_driver_node "$H100"
	host_deb host "linux-modules-nvidia-535-$KERNEL" 5.15.0-25.25
	host_kernel host 5.15.0-30-generic
	expect_check 0 warn:next-kernel-module
	expect_finding next-kernel-module "packager's modules for kernel 5.15.0-30-generic"
	host_deb host nvidia-dkms-535 "$R535-0ubuntu1"
	expect_check 0 warn:next-kernel-module
	expect_finding next-kernel-module "dkms autoinstall"
}

test_the_bin_folder_of_a_stack_with_only_its_runtime() {
	make_node
	rm -r host/usr/local/cuda-11.2/bin
	host_file host /etc/environment PATH=/usr/local/cuda/bin:/usr/local/cuda-11.2/bin
	expect_clean
	host_file host /etc/environment PATH=/usr/local/cuda-10.2/bin
	expect_check 0 warn:path-stale
}

run_tests "$@"
