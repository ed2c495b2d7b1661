#!/bin/bash
# NVIDIA's real CUDA 9.2, cuDNN 7.6.5 and driver 535, installed by apt and by dnf.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"
# shellcheck source=tests/lib/real.sh
source "$TOP/tests/lib/real.sh"

sum_files() {
	(cd "$1" && find . -type f "${@:2}" -printf '%P\0' | xargs -0r sha256sum)
}

set_up() {
	local cuda driver
	cuda=$(real_cuda92)
	driver=$(real_driver535)
	repo_create repo
	gpu-stack build --repo repo --accept-license "$cuda/downloads" "$driver/downloads"
	{
		sum_files "$cuda/toolkit" -path './lib64/*.so*' ! -name 'libOpenCL*'
		sum_files "$cuda/cudnn" -name '*.so*' | sed 's|  .*/|  lib64/|'
	} >toolkit.sums
	sum_files "$driver/driver" -path './lib*.so*' ! -path '*/*/*' \
		-regex '.*lib\(cuda\|nvidia-ml\|nvidia-ptxjitcompiler\)\..*' >libraries.sums
	sum_files "$driver/driver/kernel" ! -name dkms.conf >sources.sums
	sum_files "$driver/driver" -name nvidia-smi >programs.sums
	sum_files "$driver/driver/firmware" >firmware.sums
	cat >versions.c <<-'END'
		#include <dlfcn.h>
		#include <stdio.h>

		int main(void)
		{
			void *cudart = dlopen("libcudart.so.9.2", RTLD_NOW);
			void *cudnn = dlopen("libcudnn.so.7", RTLD_NOW);
			int driver = 0;

			if (!cudart || !cudnn)
				return fprintf(stderr, "%s\n", dlerror());
			/* Without a GPU, 9.2's cudaRuntimeGetVersion() fails with error 38. */
			printf("%zu ", ((size_t (*)(void))dlsym(cudnn, "cudnnGetCudartVersion"))());
			printf("%zu\n", ((size_t (*)(void))dlsym(cudnn, "cudnnGetVersion"))());
			((int (*)(int *))dlsym(cudart, "cudaDriverGetVersion"))(&driver);
			printf("%d\n", driver);
			return 0;
		}
	END
}

# expect_identical SUMS FOLDER: FOLDER may be a glob.
expect_identical() {
	[[ -s $SHARED/$1.sums ]] || fail "no $1 files to compare"
	in_root sh -c "cd $2 && sha256sum --check --quiet" <"$SHARED/$1.sums"
}

real_stack_installs() {
	local libdir=/usr/lib64
	[[ $1 != apt ]] || libdir=/usr/lib/x86_64-linux-gnu
	client_root "$1" "$SHARED/repo" "$GTX_1080"
	# Like an image without a kernel: building the real modules takes minutes and has its own test.
	in_root sh -c 'rm -r /lib/modules/* /boot/vmlinuz-*'
	in_root sh "$SETUP"
	client_install gpu-stack-9.2
	expect_contains "$(client_packages)" "gpu-stack-driver-535-dkms 535."

	expect_identical toolkit /usr/local/cuda-9.2
	expect_identical libraries "$libdir"
	expect_identical sources '/usr/src/nvidia-535*'
	expect_identical programs /usr/bin
	expect_identical firmware '/lib/firmware/nvidia/535*'
	in_root gcc -x c -o /tmp/versions - -ldl <"$SHARED/versions.c"
	# The second line is the installed libcuda's answer, through libcudart.
	expect_equal "$(in_root /tmp/versions)" $'9020 7605\n12020'
}
for_each_manager real_stack_installs apt dnf

run_tests "$@"
