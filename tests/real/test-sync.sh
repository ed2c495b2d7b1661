#!/bin/bash
# NVIDIA's real files of today, through `sync` or `build` and real apt and dnf, to a program.
# shellcheck disable=SC2119
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/client.sh"
source "$TOP/tests/lib/downloads.sh"
source "$TOP/tests/lib/real.sh"
source "$TOP/tests/lib/sync.sh"

# expect_program VERSIONS: the client's nvcc builds it. $KEEP_PROGRAM names a file to copy it to.
expect_program() {
	in_root bash -lec 'cat >libraries.cu; nvcc -arch=sm_90 -o libraries libraries.cu -lcublas -lcudnn' \
		<"$TOP/tests/helpers/sync/libraries.cu"
	expect_contains "$(in_root ./libraries)" "$1"
	[[ -z ${KEEP_PROGRAM:-} ]] || in_root cat libraries >"$KEEP_PROGRAM"
}

test_cuda_12_through_sync() {
	local site manager
	site=$(real_nvidia_site)
	serve_nvidia "$site/nvidia"
	write_lab_file 'stacks: [{cuda: 12.9, with: {cudnn: 9, nccl: 2}}]'
	sync_to repo
	expect_equal "$(offered repo)" "addon 12.9 cudnn 9.10.2; addon 12.9 nccl 2.26.5; stack 12.9 12.9.1"
	for manager in apt dnf; do
		ROOT_NAME=$manager client_create "$manager" repo
		client_install gpu-stack-12.9-{toolkit,nccl2-dev}
		expect_program "CUDA 12090, cuBLAS 12, cuDNN 91002"
		expect_equal "$(in_root bash -lec 'cat >nccl.cu; nvcc -arch=sm_90 -o nccl nccl.cu -lnccl; ./nccl' <<-'EOF'
			#include <cstdio>
			#include <nccl.h>
			int main() { int version; ncclGetVersion(&version); printf("%d", version); }
		EOF
		)" 22605
		rm -rf --one-file-system "${ROOT:?}"
	done
}

test_conda_forges_parts_as_they_come() {
	local conda
	conda=$(real_conda129)
	build_into repo "$conda/archives"
	client_create apt repo
	client_install gpu-stack-12.9-toolkit
	expect_program "CUDA 12090, cuBLAS 12, cuDNN 91002"
}

# The folder has its libraries in lib/, as one that was put together from wheels or archives does.
test_a_cuda_13_folder() {
	local folder cudnn
	folder=$(real_cuda13_folder) cudnn=$(real_cudnn_for_13)
	cp -al "$folder/toolkit" cuda
	rm cuda/{include,lib64}
	mv cuda/targets/x86_64-linux/{include,lib} cuda
	ln -s lib cuda/lib64
	ln -st cuda/targets/x86_64-linux ../../{include,lib}
	build_into repo cuda "$cudnn/archives"
	client_create apt repo
	client_install gpu-stack-13.0-toolkit
	expect_program "CUDA 13000, cuBLAS 13, cuDNN 92000"
}

# Debian's are the only real packages of a driver that can be had.
test_real_driver_packages_in_a_local_repository() {
	local version
	mkdir -p local/var/repository
	fetch_indexes bookworm "contrib non-free non-free-firmware"
	debian_apt_get download nvidia-kernel-dkms firmware-nvidia-gsp libcuda1 libnvidia-ml1 nvidia-smi
	version=$(dpkg-deb -f libcuda1_*.deb Version | cut -d - -f 1)
	mv ./*.deb local/var/repository
	fixtures <<<'repackaged.write_package(pathlib.Path("local.deb"), "nvidia-driver-local-repo", "1.0", read_folder("local"))'
	build_into repo local.deb
	client_create apt repo "$A100"
	client_install "gpu-stack-driver-${version%%.*}"
	expect_driver "$version"
	expect_equal "$(in_root sh -c 'find /lib/modules -name "nvidia*.ko*" -printf "%f\n"' | sort | xargs)" \
		"nvidia-drm.ko nvidia-modeset.ko nvidia-peermem.ko nvidia-uvm.ko nvidia.ko"
	expect_contains "$(in_root nvidia-smi -h)" "v$version"
}

test_systemd_accepts_the_timers() {
	local unit
	for unit in gpu-stack-{sync,modules}.{service,timer}; do
		sed "s|^ExecStart=[^ ]*|ExecStart=$BUILD/gpu-stack|; /^Documentation/d" "$TOP/specs/server/$unit" >"$unit"
	done
	expect_status 0 systemd-analyze verify ./gpu-stack-{sync,modules}.{service,timer}
	expect_equal "$output" ""
}

run_tests "$@"
