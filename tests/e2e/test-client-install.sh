#!/bin/bash
# From a folder of downloads to a working client, with real apt and dnf and every signature check.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"

set_up() {
	publish_downloads repo cuda_8.0.27_linux.run cudnn-8.0-linux-x64-v5.1.tgz \
		NVIDIA-Linux-x86_64-{367.27,535.261.03}.run
}

# Package managers keep logs, caches and histories of their own.
traces_of_ours() {
	in_root find / -xdev -regextype posix-extended \
		-regex '/(var/(log|cache|lib/(apt|dnf))|tmp|srv)' -prune -o \
		-iregex '.*/[^/]*(gpu.stack|gpu-doctor|nvidia|cuda|cudnn)[^/]*' -print | sort
}

stack_installs_and_goes() {
	local before
	client_root "$1" "$SHARED/repo" "$GTX_1080"
	before=$(traces_of_ours)
	expect_status 0 in_root sh "$SETUP"
	expect_contains "$output" "Driver 535.261.03 is the choice"
	client_install gpu-stack-8.0

	expect_equal "$(in_root bash -lc 'command -v nvcc')" /usr/local/cuda/bin/nvcc
	expect_contains "$(in_root bash -lc 'nvcc --version')" 8.0
	expect_status 0 in_root ldconfig -p
	expect_contains "$output" libcudart.so.8.0
	expect_contains "$output" libcudnn.so.5
	expect_lacks "$output" stubs
	expect_driver 535.261.03
	mapfile -t ours < <(client_packages gpu- | cut -d' ' -f1 | nonempty)
	if [[ $1 == apt ]]; then
		expect_status 0 in_root dpkg --verify "${ours[@]}"
	else
		expect_status 0 in_root rpm -V "${ours[@]}"
	fi
	expect_equal "$output" ""

	client_remove gpu-stack-8.0
	expect_equal "$(client_packages gpu-stack-8)" ""
	expect_driver 535.261.03
	client_remove gpu-stack-driver-535 gpu-stack-driver-535-dkms
	in_root sh "$SETUP" --remove
	expect_equal "$(client_packages 'gpu-|gpg-pubkey')" ""
	expect_equal "$(traces_of_ours)" "$before"
}
for_each_manager stack_installs_and_goes apt dnf

host_without_gpu_gets_only_the_toolkit() {
	client_create "$1" "$SHARED/repo"
	expect_contains "$output" "no NVIDIA GPU"
	expect_refusal client_install gpu-stack-8.0
	expect_contains "$output" no-gpu
	expect_contains "$output" "install gpu-stack-8.0-toolkit"
	client_install gpu-stack-8.0-toolkit
	expect_equal "$(client_packages gpu-stack-driver)" ""
	in_root test -x /usr/local/cuda/bin/nvcc
}
for_each_manager host_without_gpu_gets_only_the_toolkit apt dnf

card_too_old_is_refused() {
	client_create "$1" "$SHARED/repo" "$GEFORCE_8800"
	expect_contains "$output" "No driver in the repository fits"
	expect_refusal client_install gpu-stack-8.0
	expect_contains "$output" gpu-too-old
	expect_contains "$output" "is the last for this card"
}
for_each_manager card_too_old_is_refused apt dnf

flip_byte() {
	local offset=$(($(stat -c %s "$1") / 2)) byte
	byte=$(od -An -tu1 -j "$offset" -N1 "$1")
	printf '%b' "\\0$(printf %o $((byte ^ 1)))" | dd of="$1" bs=1 seek="$offset" conv=notrunc status=none
}

tampered_package_is_refused() {
	local format=rpm complaint='checksum|digest' package
	[[ $1 != apt ]] || format=deb complaint='Hash Sum mismatch'
	cp -a "$SHARED/repo" repo
	client_create "$1" repo
	package=$(find -L "repo/public/$format" -name "gpu-stack-8.0-runtime*.$format")
	flip_byte "$package"
	expect_refusal client_install gpu-stack-8.0-toolkit
	grep -Ei "$complaint" <<<"$output" || fail "refused for another cause" "$output"
	expect_status 1 gpu-stack verify --repo repo
	expect_contains "$output" "${package##*/}"
}
for_each_manager tampered_package_is_refused apt dnf

tampered_index_is_refused() {
	local index=rpm/repodata/repomd.xml
	[[ $1 != apt ]] || index=deb/dists/stable/InRelease
	cp -a "$SHARED/repo" repo
	sed -i --follow-symlinks 's/^Label: .*/Label: other/; s/<revision>/&1/' "repo/public/$index"
	client_root "$1" repo
	expect_refusal in_root sh "$SETUP"
	expect_contains "${output,,}" signature
	in_root test ! -e /etc/apt/sources.list.d/gpu-stack.list -a ! -e /etc/yum.repos.d/gpu-stack.repo
	expect_status 1 gpu-stack verify --repo repo
	expect_contains "$output" "${index##*/}"
}
for_each_manager tampered_index_is_refused apt dnf

run_tests "$@"
