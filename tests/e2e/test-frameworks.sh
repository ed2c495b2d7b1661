#!/bin/bash
# `gpu-doctor check --for FRAMEWORK` on fake hosts.
# shellcheck source=tests/lib/harness.sh
. "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/hosts.sh
. "$TOP/tests/lib/hosts.sh"

make_lab_host() {
	make_host host ubuntu 16.04 4.4.0-21-generic "${1:-$GTX_1080}"
	host_catalog host "driver 396.54 proprietary" "stack 8.0 8.0.61" "stack 9.0 9.0.176" \
		"addon 8.0 cudnn 5.1.10" "addon 8.0 cudnn 6.0.21" "addon 9.0 cudnn 7.1.4"
}

# expect_advice FRAMEWORK STATUS TEXT...
expect_advice() {
	local text
	expect_status "$2" gpu-doctor check --root host --json --for "$1"
	output=$(jq -r '.findings[] | "\(.level) \(.id): \(.message) \(.remedy)$"' <<<"$output")
	for text in "${@:3}"; do
		expect_contains "$output" "$text"
	done
}

test_names_the_packages_to_install() {
	make_lab_host
	expect_advice tensorflow-1.4 0 "tensorflow 1.4 takes CUDA 8.0 and cuDNN 6." \
		'apt install gpu-stack-8.0 gpu-stack-8.0-cudnn6$'
	expect_advice TensorFlow-1.2.1 0 'gpu-stack-8.0-cudnn5$'
	expect_advice torch7 0 cudnn.torch-master 'gpu-stack-8.0-cudnn5-dev gpu-stack-8.0-torch7-deps$'
	expect_advice torch7-R6 0 'gpu-stack-8.0-cudnn6-dev$'
	expect_advice caffe 0 'gpu-stack-9.0 gpu-stack-9.0-cudnn7-dev gpu-stack-9.0-caffe-deps$'
	expect_advice tensorflow 0 "tensorflow 1.12 takes CUDA 9.0"
	expect_advice numba-0.54 0 'apt install gpu-stack-9.0$'
}

test_prefers_what_is_installed() {
	make_lab_host
	host_stack host 8.0.61 5.1.10
	expect_advice caffe 0 "CUDA 8.0 and cuDNN 5" "It is installed" 'apt install gpu-stack-8.0-caffe-deps$'
	expect_advice tensorflow-1.0 0 "gpu-doctor test --stack 8.0"
	expect_advice tensorflow-1.4 0 'apt install gpu-stack-8.0-cudnn6$'
}

test_a_host_without_a_gpu_gets_the_toolkit() {
	make_host host centos 7 3.10.0-1160.el7.x86_64
	host_catalog host "stack 8.0 8.0.61" "addon 8.0 cudnn 6.0.21"
	expect_advice tensorflow-1.4 0 "yum install gpu-stack-8.0-toolkit "
}

test_names_the_downloads_that_are_missing() {
	make_lab_host
	expect_advice tensorflow-1.15 1 "refuse framework-stack-missing" \
		"lacks CUDA 10.0 and cuDNN 7.4 for CUDA 10.0."
	host_catalog host "stack 10.0 10.0.130" "addon 10.0 cudnn 7.3.1"
	expect_advice tensorflow-1.15 1 "lacks cuDNN 7.4 for CUDA 10.0."
}

test_bundled_builds_need_only_a_fitting_driver() {
	make_lab_host "$A100"
	host_driver host 470.256.02
	expect_advice pytorch-2.3 0 "Take its build for CUDA 11.8"
	expect_advice pytorch-2.13 1 "refuse driver-too-old"
}

test_the_card_counts() {
	make_lab_host "$H100"
	expect_advice tensorflow-1.4 0 "warn gpu-newer-than-stack"
	rm -r host
	make_lab_host "$GTX_1080"
	expect_advice pytorch-2.11 0 "build for CUDA 12.6"
	rm -r host
	make_lab_host "$TESLA_M2070"
	expect_advice tensorflow-1.4 0 "warn gpu-too-old-for-framework"
}

test_every_row_of_the_table_has_an_answer() {
	local framework version status
	make_lab_host
	while read -r framework version; do
		status=0
		gpu-doctor check --root host --for "$framework-$version" >answer || status=$?
		((status <= 1)) || fail "exit $status for $framework-$version"
		expect_contains "$(<answer)" "$framework $version "
	done < <(tail -n +2 "$TOP/specs/compat/frameworks.tsv" | cut -f 1,2 | sort -u | nonempty)
}

test_a_repository_may_ship_a_newer_table() {
	local table=/usr/share/gpu-stack/tables/frameworks.tsv
	make_lab_host
	host_file host "$table" $'framework\tversion\tcuda\tcudnn\tunconfirmed' $'mxnet\t1.0\t9.0\t7\t-'
	expect_advice mxnet 0 "mxnet 1.0 takes CUDA 9.0 and cuDNN 7"
	echo damaged >>"host$table"
	expect_advice caffe 0 framework-stack
}

test_unknown_names_are_answered_with_the_known_ones() {
	make_lab_host
	expect_status 2 gpu-doctor check --root host --for cafe
	expect_contains "$output" "torch7, caffe, theano, tensorflow, pytorch, numba"
	expect_status 2 gpu-doctor check --root host --for theano-7
	expect_contains "$output" "0.8, 0.9, 1.0, not '7'"
	expect_status 2 gpu-doctor check --root host --for caffe --stack 8.0
}

run_tests "$@"
