#!/bin/bash
# Downloads that nobody here made or changed, and one of full size.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/client.sh"
source "$TOP/tests/lib/downloads.sh"
source "$TOP/tests/lib/real.sh"

test_conda_archives_give_a_stack() {
	local conda root library
	conda=$(real_conda92)
	build_into repo "$conda/archives"
	expect_contains "$output" "cuDNN 7.6.5 for CUDA 9.2"
	expect_contains "$(published repo deb gpu-stack-9.2)" _9.2.148-1_
	install_files repo 'gpu-stack-9.2-(runtime|dev|cudnn7|cudnn7-dev)'
	for root in deb rpm; do
		for library in "$conda"/env/lib/*; do
			cmp "$library" "$(find "$root/usr/local" -name "${library##*/}")"
		done
	done
}

test_cudnn_for_cuda_10_under_a_9_2_name() {
	local conda
	conda=$(cached conda-cudnn-for-10 fetch_conda cudnn=7.6.5.32=h01f27c4_1)
	ln -s "$conda"/archives/* cudnn-9.2-linux-x64-v7.6.5.32.tgz
	expect_refused "but its name says 9.2" cudnn-9.2-*
	expect_contains "$output" "its content says 10.2"
}

# cuDNN 5 has only its kernels to tell by, and no copy of it can be fetched.
test_kernels_tell_which_cuda() {
	local conda folder
	conda=$(real_conda92) folder=$(real_cuda13_folder)
	mkdir specs
	printf '%s\n' 'product: addon' 'match: ["lib*"]' \
		'facts: {name: x, version: "1", cuda: {probe: built-for-cuda}}' >specs/x.yaml
	tar -C "$conda/env/lib" -cf old.tar libnppicom.so.9.2.148
	(cd "$folder/toolkit/lib64" && tar -c libcurand.so.*) >new.tar
	expect_equal "$(gpu-stack inspect --json --specs specs old.tar new.tar |
		jq -r '.downloads[].containers[0].facts.cuda')" $'9.2\n13'
}

test_a_cuda_13_folder_compiles_and_links() {
	local folder
	folder=$(real_cuda13_folder)
	build_into repo "$folder/toolkit"
	expect_contains "$(published repo deb gpu-stack-13.0)" _13.0.2-1_
	client_create apt repo
	client_install gpu-stack-13.0-toolkit
	in_root bash -lec 'cat >k.cu; nvcc -o k k.cu -lcublas; cuobjdump --list-elf k; ./k' >result <<-'EOF'
		#include <cstdio>
		#include <cublas_v2.h>
		__global__ void twice(float *x) { x[threadIdx.x] *= 2; }
		int main(int argc, char **) {
			int major;
			if (argc > 1) twice<<<1, 1>>>(nullptr);
			cublasGetProperty(MAJOR_VERSION, &major);
			printf("CUDA %d, cuBLAS %d\n", CUDART_VERSION, major);
		}
	EOF
	expect_contains "$(<result)" .cubin
	expect_contains "$(<result)" "CUDA 13000, cuBLAS 13"
}

# One package holds it all, so that it too is over 4 GiB.
test_a_6_gb_runfile_builds_in_256_mib() {
	local deb rpm expected free
	free=$(df --output=avail -BG . | tr -dc 0-9)
	((free > 26)) || skip "needs 26 GB in TMPDIR"
	mkdir parts
	for part in 1 2 3; do
		openssl enc -aes-128-ctr -K "$(printf %032d "$part")" -iv "$(printf %032d 0)" </dev/zero 2>/dev/null |
			head -c 2000000000 >"parts/$part" || true
	done
	expected=$(cat parts/* | cksum)
	fixtures <<-'EOF'
		tree = modern.toolkit_tree("12.9.1") | {f"lib64/libhuge{part.name}.a": File(part)
		                                        for part in pathlib.Path("parts").iterdir()}
		modern.write_cuda11(pathlib.Path("cuda.run"), "12.9.1", "575.57.08", tree, codec="gzip -0")
	EOF
	rm -r parts
	(($(stat -c %s cuda.run) > 6000000000))
	repo_create repo
	/usr/bin/time -f %M -o peak gpu-stack build --repo repo --accept-license cuda.run
	rm -r cuda.run repo/store
	echo "# peak memory: $(<peak) KiB" >&"$REPORT"
	(($(<peak) < 256 * 1024)) || fail "peak memory: $(<peak) KiB"
	deb=$(published repo deb gpu-stack-12.9-dev) rpm=$(published repo rpm gpu-stack-12.9-dev)
	(($(stat -c %s "$deb") > 1 << 32))
	expect_equal "$(dpkg-deb --fsys-tarfile "$deb" | tar -xO --wildcards '*/libhuge?.a' | cksum)" "$expected"
	rpm --root "$PWD/rpm" --dbpath /var/lib/rpm --install --nodeps --noscripts --nosignature "$rpm"
	expect_equal "$(cat rpm/usr/local/cuda-12.9/lib64/libhuge?.a | cksum)" "$expected"
}

exec {REPORT}>&1
run_tests "$@"
