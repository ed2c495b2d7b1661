#!/bin/bash
# Toolkits side by side, on hosts without a GPU.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/side-by-side.sh
source "$TOP/tests/lib/side-by-side.sh"

set_up() {
	publish_three_toolkits repo
}

expect_default() {
	expect_equal "$(in_root sh -lc 'readlink -f /usr/local/cuda "$CUDA_HOME" "$(command -v nvcc)"')" \
		"$(printf '%s\n' "/usr/local/cuda-$1"{,,/bin/nvcc})"
}

the_newest_is_the_default_until_one_is_chosen() {
	client_create "$1" "$SHARED/repo"
	add_which_library
	client_install gpu-stack-8.0-toolkit
	client_install gpu-stack-7.5-toolkit
	expect_default 8.0
	expect_equal "$(in_root which-library libcudnn.so.5)" /usr/local/cuda-8.0/lib64/libcudnn.so.5.1.10
	expect_equal "$(client_packages gpu-stack-driver)" ""

	expect_status 1 in_root setpriv --reuid=65534 gpu-doctor use 7.5
	[[ $output =~ module\ load\ ([^\']+) ]] || fail "$output"
	in_root test -f "/usr/share/gpu-stack/modulefiles/${BASH_REMATCH[1]}"
	in_root gpu-doctor use 7.5
	client_install gpu-stack-9.2-toolkit
	expect_default 7.5
	expect_equal "$(in_root which-library libcudnn.so.5)" /usr/local/cuda-7.5/lib64/libcudnn.so.5.1.5
	expect_equal "$(in_root which-library libcudnn.so.7)" /usr/local/cuda-9.2/lib64/libcudnn.so.7.6.5
	output=$(in_root ldconfig -p)
	expect_lacks "$output" libcuda.so
	expect_lacks "$output" libOpenCL

	client_remove gpu-stack-7.5-runtime
	expect_default 9.2
	client_remove gpu-stack-{8.0,9.2}-runtime
	expect_equal "$(in_root find /usr/local /etc -name '*cuda*' -o -name 'gpu-stack-[0-9]*')" ""
}
for_each_manager the_newest_is_the_default_until_one_is_chosen apt dnf

test_someone_elses_cuda_is_left_alone() {
	client_create apt "$SHARED/repo"
	in_root mkdir -p /usr/local/cuda/mine /opt/cuda
	expect_status 0 client_install gpu-stack-8.0-runtime
	expect_contains "$output" "/usr/local/cuda was not made by a package"
	in_root rmdir /usr/local/cuda/mine /usr/local/cuda
	in_root /usr/lib/gpu-stack/cuda-8.0/register

	echo "== a link made by hand, over ours"
	in_root ln -sfn /opt/cuda /usr/local/cuda
	client_install gpu-stack-9.2-runtime
	expect_equal "$(in_root sh -lc 'echo "${CUDA_HOME:-none}"')" none
	client_remove gpu-stack-{8.0,9.2}-runtime
	expect_equal "$(in_root readlink /usr/local/cuda)" /opt/cuda
}

test_a_usr_local_that_is_a_link_stays_one() {
	client_create apt "$SHARED/repo"
	in_root sh -ec 'mv /usr/local /srv/local; ln -s /srv/local /usr/local'
	client_install gpu-stack-8.0-runtime
	in_root test -e /srv/local/cuda-8.0/version.txt
	client_remove gpu-stack-8.0-runtime
	expect_equal "$(in_root readlink /usr/local)" /srv/local
}

test_the_environment_of_each_shell() {
	local expected
	client_create apt "$SHARED/repo"
	client_install gpu-stack-{7.5,8.0}-toolkit
	expected=$(printf '%s\n' CUDA_{HOME,PATH}=/usr/local/cuda \
		CUDNN_PATH=/usr/local/cuda/lib64/libcudnn.so.5 CUDNN_ROOT=/usr/local/cuda \
		NUMBAPRO_LIBDEVICE=/usr/local/cuda/nvvm/libdevice \
		NUMBAPRO_NVVM=/usr/local/cuda/nvvm/lib64/libnvvm.so PATH=/usr/local/cuda/bin:/usr/bin:/bin)
	for shell in dash bash; do
		expect_equal "$(in_root env PATH=/usr/bin:/bin "$shell" -euc \
			'for file in /etc/profile.d/gpu*.sh /etc/profile.d/gpu*.sh; do . "$file"; done; env' |
			grep -E '^(CUD|NUMBA|PATH|LD_)' | sort)" "$expected"
	done
	expect_equal "$(printf 'source /etc/profile.d/gpu-stack-%s.csh\n' 7.5 8.0 8.0 | cat - <(echo env) |
		in_root env PATH=/usr/bin:/bin tcsh -ef | grep -E '^(CUD|NUMBA|PATH|LD_)' | sort)" "$expected"
	expect_equal "$(in_root pkg-config --cflags --libs-only-l --modversion cudart-7.5)" 7.5.18
	in_root sh -c 'echo "#include <cuda_runtime.h>
		int main(void) { int v; cudaRuntimeGetVersion(&v); return v != 7050; }" |
		gcc -x c - -o /tmp/a $(pkg-config --cflags --libs cudart-7.5 cuda-7.5) && /tmp/a'

	echo "== an older compiler is installed"
	in_root sh -ec 'for version in 4.8.5 5.4.0 6.3.0; do
			printf "#!/bin/sh\necho $version\n" >"/usr/bin/g++-${version%%.*}"
		done
		printf "#!/bin/sh\necho \"\$*\"\n" >/usr/local/cuda-8.0/bin/nvcc
		chmod +x /usr/bin/g++-?'
	expect_equal "$(in_root sh -lc 'set -e; echo "$CUDAHOSTCXX"; nvcc a.cu; nvcc -ccbin clang a.cu')" \
		$'/usr/bin/g++-5\n-ccbin /usr/bin/g++-5 a.cu\n-ccbin clang a.cu'
	expect_contains "$(in_root /usr/lib/gpu-stack/cuda-7.5/environment)" CUDAHOSTCXX=/usr/bin/g++-4
}

an_upgrade_keeps_the_cudnn_major() {
	cp -a "$SHARED/repo" repo
	publish_downloads repo cudnn-8.0-linux-x64-v6.0.tgz
	client_create "$1" repo
	client_install gpu-stack-8.0-toolkit
	expect_equal "$(client_packages '.*cudnn' | cut -d ' ' -f 1 | xargs)" \
		"gpu-stack-8.0-cudnn6 gpu-stack-8.0-cudnn6-dev"
	publish_downloads repo cudnn-8.0-linux-x64-v7.1.4.tgz
	client_upgrade
	client_install gpu-stack-8.0-cudnn5
	expect_equal "$(client_packages '.*cudnn' | cut -d ' ' -f 1 | xargs)" \
		"gpu-stack-8.0-cudnn5 gpu-stack-8.0-cudnn6 gpu-stack-8.0-cudnn6-dev"
	if [[ $1 == apt ]]; then
		client_install gpu-stack-8.0-cudnn5-dev
	else
		client_run swap gpu-stack-8.0-cudnn{6,5}-dev
	fi
	expect_equal "$(in_root sh -lc 'echo "$CUDNN_PATH"')" /usr/local/cuda/lib64/libcudnn.so.5
	expect_equal "$(client_packages gpu-stack-8.0-toolkit)" "gpu-stack-8.0-toolkit 8.0.61"
}
for_each_manager an_upgrade_keeps_the_cudnn_major apt dnf

test_no_toolkit_package_provides_or_needs_a_drivers_library() {
	local package count=0
	while read -r package; do
		if [[ $package == *.deb ]]; then
			output=$(dpkg-deb -f "$package" Depends Pre-Depends Recommends Provides)
		else
			output=$(rpm -qp --nosignature --requires --provides "$package")
		fi
		expect_no_match -H --label="$package" -E 'libcuda|nvidia-ml|OpenCL|driver|dkms' <<<"$output"
		count=$((count + 1))
	done < <(find "$SHARED"/repo/public/{deb,rpm}/ -name 'gpu-stack-8.0-[a-z]*' | nonempty)
	((count >= 14))
}

run_tests "$@"
