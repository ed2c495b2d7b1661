#!/bin/bash
# The remedies for what runfiles, other packagers and old settings have left, pasted.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/remedies.sh"

# root_runfile_toolkit VERSION: it takes the default's link, as NVIDIA's installer does.
root_runfile_toolkit() {
	local tree=/usr/local/cuda-${1%.*}
	host_runfile_toolkit toolkit "$1"
	host_file toolkit "$tree/bin/uninstall_cuda_${1%.*}.pl" '#!/bin/sh' "rm -r $tree/lib64 $tree/bin/nvcc"
	chmod +x "toolkit$tree"/bin/*
	root_copy toolkit
}

expect_default_cuda() {
	expect_equal "$(in_root realpath /usr/local/cuda)" /usr/local/cuda-12.2
	expect_contains "$(as_user admin nvcc --version)" 12.2
}

runfile_driver() {
	booted_root "$1"
	root_runfile_driver "$FIRST"
	expect_cure runfile-driver --stack 12.2
	client_install gpu-stack-12.2
}
for_each_manager runfile_driver apt dnf

test_runfile_toolkit_in_the_way() {
	booted_root apt
	root_runfile_toolkit 12.2.0
	expect_cure runfile-toolkit --stack 12.2
	client_install gpu-stack-12.2
}

test_runfile_toolkit_over_the_packages() {
	booted_node apt
	root_script /usr/local/cuda-12.2/bin/cuda-uninstaller 'rm -r /usr/local/cuda-12.2'
	expect_cure runfile-toolkit
	expect_default_cuda
}

test_graphics_of_a_runfile_on_another_adapter() {
	booted_root apt
	host_pci "$ROOT/host" 8086 3e92 030000 i915 1
	root_runfile_driver "$FIRST"
	root_file /usr/bin/Xorg
	root_file "/usr/lib/xorg/modules/extensions/libglx.so.$FIRST"
	in_root ln -s "libglx.so.$FIRST" /usr/lib/xorg/modules/extensions/libglx.so
	in_root tee -a /usr/bin/nvidia-installer <<<'rm /usr/lib/xorg/modules/extensions/libglx.so*'
	expect_cure graphics-on-other-adapter
}

test_hand_copied_cudnn() {
	booted_node apt
	host_cudnn copied /usr/local/lib 8.9.7
	root_copy copied
	expect_cure hand-copied-cudnn
}

test_default_cuda_dangling() {
	booted_node apt
	in_root ln -sfn cuda-6.5 /usr/local/cuda
	expect_cure default-cuda-dangling
	expect_default_cuda
}

test_default_cuda_dangling_without_a_stack() {
	booted_root apt
	in_root ln -s cuda-6.5 /usr/local/cuda
	expect_cure default-cuda-dangling
}

default_cuda_foreign() {
	booted_node "$1"
	in_root sh -ec 'rm /usr/local/cuda; mkdir /usr/local/cuda'
	expect_cure default-cuda-foreign
	expect_default_cuda
}
for_each_manager default_cuda_foreign apt dnf

test_default_cuda_foreign_before_an_install() {
	booted_root apt
	in_root mkdir /usr/local/cuda
	expect_cure default-cuda-foreign --stack 12.2
	client_install gpu-stack-12.2
	expect_default_cuda
}

foreign_driver() {
	booted_root "$1"
	add_foreign driver "$FIRST"
	expect_cure foreign-driver --stack 12.2
}
for_each_manager foreign_driver apt dnf zypper

test_foreign_driver_that_no_package_owns() {
	booted_root apt
	host_libraries copied "$FIRST"
	root_copy copied
	expect_cure foreign-driver --stack 12.2
}

foreign_toolkit() {
	booted_root "$1"
	add_foreign toolkit 12.2
	expect_cure foreign-toolkit --stack 12.2
}
for_each_manager foreign_toolkit apt dnf

test_foreign_options() {
	booted_root apt
	add_foreign driver "$FIRST"
	root_file /etc/modprobe.d/site.conf 'options nvidia-current NVreg_RegistryDwords="a=1;b=2"'
	expect_cure foreign-options --stack 12.2
	expect_contains "$(in_root modprobe -c)" 'options nvidia NVreg_RegistryDwords="a=1;b=2"'
}

test_dependants_removed() {
	booted_root apt
	add_foreign driver "$FIRST"
	add_foreign program picky nvidia-utils-535
	expect_cure_of dependants-removed client_install gpu-stack-driver-535
}

test_graphics_removed() {
	booted_root apt
	echo 1 >"$ROOT/host/sys/bus/pci/devices/0000:01:00.0/boot_vga"
	add_foreign driver "$FIRST"
	VERSION=$FIRST add_foreign program libnvidia-gl-535 libnvidia-compute-535
	root_file /usr/bin/Xorg
	expect_cure_of graphics-removed client_install gpu-stack-driver-535
	expect_contains "$(client_packages)" gpu-stack-driver-535-graphics
}

test_path_taken_by_a_package() {
	booted_root apt
	root_file /usr/lib/nvidia/alternate-install-present
	in_root tee -a /var/lib/dpkg/info/tcsh.list <<<'/usr/lib/nvidia/alternate-install-present'
	expect_cure_of path-taken client_install gpu-stack-driver-535
}

test_path_taken_by_files_in_nvidias_toolkit() {
	booted_root apt
	add_foreign toolkit 12.2
	root_file "/usr/local/cuda-12.2/targets/x86_64-linux/lib/my library.so"
	expect_cure_of path-taken client_install gpu-stack-12.2-toolkit
	in_root test -e "/usr/local/added-to-cuda-12.2/my library.so"
}

# The line that is in use must outlive the remedies for the two before it.
test_path_stale() {
	booted_node apt
	root_file /etc/ld.so.conf.d/site.conf /usr/local/cuda-6.5/lib64 /usr/local/cuda-7.0/lib64 /opt/lib
	expect_cure path-stale
	in_root grep -x /opt/lib /etc/ld.so.conf.d/site.conf
}

test_stub_libcuda() {
	booted_node apt
	root_file /etc/ld.so.conf.d/00-stubs.conf /usr/local/cuda/lib64/stubs
	in_root ldconfig
	expect_cure stub-libcuda
}

test_library_shadowed() {
	booted_node apt
	in_root sh -ec 'mkdir /opt/lib; cp -a /usr/local/cuda/lib64/libcudart.so.* /opt/lib
		echo /opt/lib >/etc/ld.so.conf.d/00-site.conf; ldconfig'
	expect_cure library-shadowed
}

test_loader_cache_stale() {
	booted_node apt
	in_root sh -ec 'mv /usr/local/cuda-12.2 /root; ldconfig; mv /root/cuda-12.2 /usr/local'
	expect_cure loader-cache-stale
}

run_tests "$@"
