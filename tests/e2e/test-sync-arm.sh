#!/bin/bash
# How `gpu-stack sync` follows a lab that has x86-64 and Arm nodes.
# shellcheck disable=SC2119
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/downloads.sh"
source "$TOP/tests/lib/sync.sh"

readonly BOTH='architectures: [x86_64, aarch64]'

set_up() {
	fixtures <<-'EOF'
		from nvidia_site import *
		add_driver("nvidia", "390.157")
		add_library("nvidia", "cutensor", "libcutensor", "2.3.1.0", "12")
		for name in "x86_64", "aarch64":
		    with architectures.using(name):
		        add_driver("nvidia", "580.82.07")
		        add_companions("nvidia", "580.82.07")
		        add_cuda("nvidia", "12.9.0")
		        add_library("nvidia", "cudnn", "cudnn", "9.10.2.21", "12")
		        add_nccl("nvidia", "2.27.7", "12.9")
	EOF
}

release_both() {
	release_for 'x86_64 aarch64' "$@"
}

# served DEB_ARCHITECTURE: the drivers, IMEX, toolkits and add-ons in stable's index for apt.
served() {
	gzip -dc "repo/public/deb/dists/stable/main/binary-$1/Packages.gz" |
		awk '/^Package:/ { name = $2 } /^Version:/ { sub(/-[0-9]+$/, "", $2); print name, $2 }' |
		sed -En 's/^gpu-stack-(driver-[0-9]+(-imex|-fabricmanager)?|[0-9.]+-(runtime|cudnn.|nccl2|cutensor2)) /\1 /p' | sort -V | paste -sd ,
}

# resolved [OPTION...]: what a dry run finds for each line.
resolved() {
	sync_to repo --dry-run "$@"
	lines=$(sed -En 's/^([a-z]+) [^:]* on ([a-z0-9_]+): ([0-9.]+|left out).*/\1 \2 \3/p' <<<"$output" | paste -sd ,)
}

test_no_architecture_loses_its_release_to_one_that_only_the_other_has() {
	local stacks='stacks: [{cuda: 12.9, with: {cudnn: 9}}]'
	start_nvidia
	write_lab_file "$BOTH" 'drivers: [580]' "$stacks"
	sync_to repo
	release_arm add_driver '"580.95.05"'
	release add_library '"cudnn", "cudnn", "9.14.0.64", "12"'
	write_lab_file "$BOTH" 'drivers: [580.95.05]' "$stacks"
	expect_untouched repo "there is no driver 580.95.05 on x86_64, so gpu-stack-driver-580 580.82.07 would go" run_sync repo
	write_lab_file "$BOTH" 'drivers: [580]' "${stacks/9\}/9.14\}}"
	expect_untouched repo "so gpu-stack-12.9-cudnn9:arm64 9.10.2 would go" run_sync repo

	write_lab_file "$BOTH" 'drivers: [580.95.05, {driver: 580.82.07, architectures: x86_64}]' "$stacks"
	sync_to repo
	expect_contains "$(served amd64)" "driver-580 580.82.07"
	expect_contains "$(served arm64)" "driver-580 580.95.05"
}

test_arm_joins_a_locked_file_and_leaves_again() {
	local lab=('drivers: [580, 390]' 'stacks: [{cuda: 12.9, with: [cudnn, nccl, cutensor]}]') before pool
	start_nvidia
	write_lab_file "${lab[@]}"
	sync_to repo
	cp lab.lock alone.lock
	expect_equal "$(jq .format lab.lock)" 1
	expect_no_match -E 'architecture|absent' lab.lock
	before=$(served amd64)
	pool=$(find repo/public -name 'gpu-stack-[d1]*_amd64.deb' -type f | nonempty | sort | xargs sha256sum)
	release_both add_driver '"580.95.05"' add_cuda '"12.9.1"'

	write_lab_file "$BOTH" "${lab[@]}"
	forget_requests
	sync_to repo --dry-run
	expect_contains "$output" "Would publish to stable: cudnn 9.10.2 for CUDA 12.9 on aarch64"
	expect_no_match -E '^Would (withdraw|publish.*x86_64)' <<<"$output"
	sync_to repo
	expect_contains "$output" "driver 390 on aarch64: left out, since NVIDIA has no driver 390"
	expect_contains "$output" "cutensor latest for CUDA 12.9 on aarch64: left out"
	expect_no_match x86_64 <(requests)
	expect_equal "$(served arm64)" \
		"12.9-cudnn9 9.10.2,12.9-nccl2 2.27.7,12.9-runtime 12.9.0,driver-580 580.82.07,driver-580-imex 580.82.07"
	expect_equal "$(served amd64)" "$before"
	expect_same "$(find repo/public -name 'gpu-stack-[d1]*_amd64.deb' -type f | sort | xargs sha256sum)" "$pool"
	expect_equal "$(jq .format lab.lock)" 2
	expect_same "$(jq '.entries | map(select(.architecture == null))' lab.lock)" "$(jq .entries alone.lock)"
	gpu-stack verify --repo repo
	forget_requests
	sync_to repo
	expect_contains "$output" "Nothing changed"
	expect_equal "$(requests)" ""

	write_lab_file 'architectures: [sbsa]' 'drivers: [390]'
	expect_untouched repo/public "lab.yaml:2: the lock says that NVIDIA has no driver 390 on aarch64" run_sync repo
	write_lab_file "${lab[@]}"
	sync_to repo
	expect_equal "$(served amd64)/$(served arm64)" "$before/"
	expect_same "$(grep -v '"time"' lab.lock)" "$(grep -v '"time"' alone.lock)"
}

test_a_line_stands_for_one_release_where_it_can() {
	start_nvidia
	release add_driver '"580.95.05"' add_driver '"535.274.02"'
	release_arm add_driver '"580.90.01"' add_tesla_driver '"535.261.03"'
	write_lab_file "$BOTH" 'drivers: [580, 535]' 'nvswitch: no'
	resolved
	expect_equal "$lines" "driver x86_64 580.82.07,driver aarch64 580.82.07,driver x86_64 535.274.02,driver aarch64 535.261.03"
	expect_contains "$output" "NVIDIA has driver 580.95.05 on x86_64, but 580.82.07 is the newest that all"
	expect_contains "$output" "driver 535 stands for different releases: 535.274.02 on x86_64, but 535.261.03 on aarch64"

	echo "== x86-64 never goes back for it, and they meet again"
	write_lab_file 'drivers: [580]' 'nvswitch: no'
	sync_to repo
	write_lab_file "$BOTH" 'drivers: [580]' 'nvswitch: no'
	resolved --update
	expect_equal "$lines" "driver x86_64 580.95.05,driver aarch64 580.90.01"
	sync_to repo
	expect_equal "$(served amd64)/$(served arm64)" "driver-580 580.95.05/driver-580 580.90.01"
	release_arm add_driver '"580.95.05"' add_driver '"580.105.08"'
	resolved --update
	expect_equal "$lines" "driver x86_64 580.95.05,driver aarch64 580.95.05"
	expect_lacks "$output" "different releases"
	rm lab.lock nvidia/*/XFree86/Linux-aarch64/580.{90,95,105}.*/*
	resolved
	expect_contains "$output" "gpu-stack-driver-580 goes back from 580.95.05 to 580.82.07"
	expect_contains "$output" "gpu-stack-driver-580:arm64 goes back from 580.90.01 to 580.82.07"
}

test_a_failure_is_not_taken_for_a_lack() {
	start_nvidia
	write_lab_file "$BOTH" 'drivers: [580]'
	repo_create repo
	echo 'aarch64-580.82.07.run 500' >faults
	expect_status 1 run_sync repo --retry-for 0
	expect_contains "$output" "error: 500"
	: >faults
	write_lab_file "$BOTH" 'drivers: [581]'
	expect_status 1 run_sync repo
	expect_contains "$output" "lab.yaml:2: NVIDIA has no driver 581 on x86_64; the nearest are"
	[[ ! -e lab.lock ]]
}

test_a_line_may_have_its_own_architectures() {
	start_nvidia
	release_arm add_driver '"470.256.02"' add_cuda '"13.0.2"'
	write_lab_file 'drivers: [580, {driver: 470, architectures: ARM64}]' \
		'stacks: [12.9, {cuda: 13.0, architectures: [aarch64]}]'
	resolved
	expect_equal "$lines" "driver x86_64 580.82.07,driver aarch64 470.256.02,cuda x86_64 12.9.0,cuda aarch64 13.0.2"
	expect_contains "$output" "runs CUDA 13.0.2 on aarch64, which needs 580"
	expect_lacks "$output" "runs CUDA 12.9"
	expect_contains "$output" "for aarch64 has the open modules, which Grace nodes need"
}

test_arm_gets_imex_and_no_fabric_manager() {
	start_nvidia
	write_lab_file "$BOTH" 'drivers: [580]' 'nvswitch: no'
	sync_to repo --dry-run
	expect_equal "$(sed -n 's/^Would publish to stable: \(.*-archive\).*/\1/p' <<<"$output")" imex-linux-sbsa-580.82.07-archive
	release_arm add_driver '"580.95.05"'
	write_lab_file 'architectures: [aarch64]' 'drivers: [580]'
	resolved
	expect_contains "$output" "no IMEX for driver 580.95.05 on aarch64, so the nodes of a GB200 rack"
	write_lab_file 'architectures: [aarch64]' 'drivers: [580]' 'nvswitch: yes'
	resolved
	expect_equal "$lines" "driver aarch64 580.82.07"
	expect_lacks "$output" fabric
}

test_what_comes_by_hand_may_come_for_one_architecture() {
	start_nvidia
	stand_ins downloads cuda_8.0.27_linux.run cudnn-8.0-linux-x64-v5.1.tgz cuda_11.2.2_460.32.03_linux.run
	release_both add_library '"cudnn", "cudnn", "8.9.7.29", "11"'
	write_lab_file "$BOTH" 'files: [downloads]' 'stacks: [{cuda: 8.0, with: {cudnn: 5.1}}, {cuda: 11.2, with: [cudnn]}]'
	sync_to repo
	expect_contains "$output" "cuda 8.0 on aarch64: left out, since NVIDIA has no cuda before 11.0"
	expect_contains "$output" "fetch cuda_11.2*_linux_sbsa.run"
	expect_contains "$(served amd64)" "8.0-cudnn5 5.1.5,8.0-runtime 8.0.27,11.2-cudnn8 8.9.7,11.2-runtime"
	stand_ins downloads cuda_11.2.2_460.32.03_linux_sbsa.run
	sync_to repo
	expect_lacks "$output" "by hand"
	expect_contains "$(served arm64)" "11.2-cudnn8 8.9.7,11.2-runtime"

	echo "== a download that goes missing is not taken for a wish to withdraw it"
	rm downloads/*sbsa.run
	expect_untouched repo/public "fetch cuda_11.2*_linux_sbsa.run" run_sync repo
}

test_files_are_taken_whatever_the_architectures() {
	start_nvidia
	write_lab_file 'architectures: [x86_64]' 'files: [nvidia/download.nvidia.com/XFree86/Linux-aarch64]'
	sync_to repo
	expect_equal "$(served arm64)" "driver-580 580.82.07"
}

test_a_table_without_arm_addresses_still_serves_x86_64() {
	start_nvidia
	mkdir -p specs/sync
	printf '%s\n' 'default: {index: "https://developer.download.nvidia.com/compute/{{product}}/redist/"}' >specs/sync/sources.yaml
	write_lab_file 'stacks: [12.9]'
	sync_to repo --dry-run --specs specs
	expect_contains "$output" "cuda 12.9: 12.9.0"
	write_lab_file "$BOTH" 'stacks: [12.9]'
	expect_status 1 run_sync repo --specs specs
	expect_contains "$output" "sync/sources.yaml:1: it has no addresses for aarch64, which lab.yaml asks for"
}

test_real_indexes_give_sbsa_and_never_jetson() {
	local index label
	need_samples
	start_nvidia
	release_arm add_cuda '"13.5.0", cuda_compat_orin="620.1", libcudla="13.5.1"'
	write_lab_file 'architectures: [aarch64]' 'stacks: [13.5]'
	sync_to repo --dry-run
	expect_no_match -E '^  https:.*(orin|cudla)' <<<"$output"
	for index in "$GPU_STACK_SAMPLES"/*/cuda-redistrib_*.json; do
		label=${index##*_} label=${label%.json}
		cp "$index" "nvidia/developer.download.nvidia.com/compute/cuda/redist/redistrib_$label.json"
		write_lab_file 'architectures: [aarch64]' "stacks: [$label]"
		sync_to repo --dry-run
		expect_contains "$output" /cuda_cudart-linux-sbsa-
		expect_no_match -E '^  https:.*(x86_64|linux-aarch64|fabricmanager|imex|nvidia_)' <<<"$output"
	done
}

run_tests "$@"
