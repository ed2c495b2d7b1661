#!/bin/bash
# `gpu-stack sync` with a server that fails, and with mistakes in the lab's file and its lock.
# shellcheck disable=SC2119
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/downloads.sh"
source "$TOP/tests/lib/sync.sh"

readonly NEW="addon 12.9 cudnn 9.14.0; driver 535.274.02; driver 580.82.07; stack 12.9 12.9.0"

set_up() {
	make_nvidia
	serve_nvidia nvidia
	write_lab_file 'drivers: [535.261.03]'
	sync_to repo
}

# A repository in use, and a file that asks for more.
start_with_one_driver() {
	start_nvidia
	cp -a "$SHARED"/{repo,lab.lock} .
	write_lab_file 'drivers: [535, 580]' 'stacks: [{cuda: 12.9, with: [cudnn]}]'
	BEFORE=$(published_state)
}

# The names, modes, link targets and contents.
published_state() {
	tar -c --sort=name --mtime=@0 --hard-dereference repo/{public,records} lab.lock | sha256sum
}

# expect_failure TEXT [OPTION...]
expect_failure() {
	expect_status 1 run_sync repo --retry-for 0 "${@:2}"
	expect_contains "$output" "$1"
	expect_same "$(published_state)" "$BEFORE"
}

expect_completion() {
	sync_to repo
	expect_equal "$(offered repo)" "$NEW"
	[[ ! -e repo/.incoming ]]
	gpu-stack verify --repo repo
}

test_each_fault_at_each_step_publishes_nothing() {
	local step fault
	start_with_one_driver
	for step in XFree86/Linux-x86_64/$ releases.json HEAD.*580.82.07.run$ sha256sum cuda/redist/$ redistrib_12.9.0 \
		redistrib_9.14.0 GET.*580.82.07.run$ GET.*535.274.02.run$ cuda_nvcc.*xz cudnn-linux; do
		for fault in 403 404 429 500 page flip; do
			# What is not there may be elsewhere, or unpublished. Only a download has a digest.
			case $step/$fault in
			XF*/404 | releases*/404 | sha*/404 | HEAD*/page) continue ;;
			GET*/flip | cuda_nvcc*/flip | cudnn-*/flip) ;;
			*/flip) continue ;;
			esac
			echo "$step $fault" | tee faults
			rm -rf repo/.incoming
			expect_failure "gpu-stack: "
		done
	done
	: >faults
	gpu-stack verify --repo repo
	expect_completion
}

test_messages_name_the_file_and_the_cause() {
	start_with_one_driver
	echo 'cuda_nvcc.*xz 404' >faults
	expect_failure "cuda_nvcc-linux-x86_64-12.9.0.5-archive.tar.xz: The requested URL returned error: 404"
	echo 'cuda_nvcc.*xz flip' >faults
	expect_failure "archive.tar.xz: its SHA-256 is "
	rm -r repo/.incoming
	echo 'GET.*535.274.02.run$ page' >faults
	expect_failure "535.274.02.run: it is an HTML page"
	echo 'redistrib_12 page' >faults
	expect_failure "redistrib_12.9.0.json is not an index"
	: >faults
	forget_requests
	expect_completion
	expect_equal "$(requests | grep -cE '^GET .*\.(xz|run) ')" 1
}

test_dropped_connections_and_429_are_waited_out() {
	start_with_one_driver
	printf '%s\n' 'GET.*580.82.07.run$ drop 3' 'redistrib_12.9.0 drop 2' 'cudnn-linux 429 2' 'releases.json 503 1' >faults
	forget_requests
	expect_completion
	expect_contains "$output" "trying again in 1 s, as the server asks"
	expect_equal "$(requests | awk '$1 == "GET" && /580.82.07.run / { print $3 }' | xargs)" \
		"whole bytes=500- bytes=1000- bytes=1500-"
}

test_after_giving_up_the_next_run_resumes() {
	start_with_one_driver
	printf '%s\n' 'GET.*580.82.07.run$ drop 2' 'GET.*580.82.07.run$ 503' >faults
	expect_failure "gave up after 0 s"
	: >faults
	forget_requests
	expect_completion
	expect_contains "$(requests)" "580.82.07.run bytes=1000-"
}

test_after_a_kill_the_next_run_resumes() {
	start_with_one_driver
	echo 'GET.*535.274.02.run$ hang 1' >faults
	in_background sync.log "${ISOLATED[@]}" gpu-stack sync --repo repo --accept-license lab.yaml
	wait_until sh -c 'test -s repo/.incoming/*/NVIDIA-Linux-x86_64-535.274.02.run'
	kill -KILL "$BACKGROUND_PID"
	expect_same "$(published_state)" "$BEFORE"
	forget_requests
	expect_completion
	expect_contains "$(requests)" "535.274.02.run bytes=500-"
}

test_a_wrong_partial_file_is_fetched_again() {
	start_with_one_driver
	printf '%s\n' 'GET.*580.82.07.run$ drop 1' 'GET.*580.82.07.run$ 404' >faults
	expect_failure 404
	flip_bit repo/.incoming/*/NVIDIA-Linux-x86_64-580.82.07.run 9
	: >faults
	expect_completion
}

test_a_changed_digest_publishes_nothing() {
	local archive=nvidia/developer.download.nvidia.com/compute/cudnn/redist/cudnn/linux-x86_64
	start_with_one_driver
	sync_to repo
	BEFORE=$(published_state)
	echo changed >>"$archive/cudnn-linux-x86_64-9.14.0.64_cuda12-archive.tar.xz"
	release add_library '"cudnn", "cudnn", "9.14.0.64", "12", "13"'
	expect_failure "the digest of cudnn-linux-x86_64-9.14.0.64_cuda12-archive.tar.xz has changed" --update
	write_lab_file 'drivers: [535]'
	flip_bit nvidia/us.download.nvidia.com/tesla/535.274.02/*.run 200
	expect_status 1 run_sync elsewhere
	expect_contains "$output" "but lab.lock says"
	[[ ! -e elsewhere/public ]]
}

test_an_update_that_would_wait_leaves_the_old_release() {
	start_nvidia
	write_lab_file 'stacks: [12.9]'
	sync_to repo
	BEFORE=$(published_state)
	release add_cuda '"12.9.1", cuda_nvcc=None'
	expect_failure "gpu-stack-12.9-cuda=12.9.1 lacks nvcc, " --update
	write_lab_file 'stacks: [12.9.0, 12.9.1]'
	expect_failure "lab.yaml:1: nothing was published, because the downloads of cuda 12.9.1" --update
	write_lab_file 'stacks: [12.9]'
	sync_to repo
	expect_contains "$output" "Nothing changed"
}

test_downloads_run_in_parallel_through_redirects() {
	start_with_one_driver
	printf '%s\n' 'GET.*\.run$ together 2' '\.xz$|json$ redirect' >faults
	expect_completion
	grep -q '^GET /moved/.*cuda_nvcc' server.log
}

test_a_proxy_and_the_longest_mirror() {
	start_nvidia
	printf '%s\n' 'drivers: [580.82.07]' 'stacks: [12.9]' 'mirrors:' '  "https://": http://' >lab.yaml
	expect_status 1 run_sync repo
	expect_contains "$output" "lab.yaml:4: a mirror must start with"
	printf '%s\n' 'drivers: [580.82.07]' 'stacks: [12.9.0]' 'mirrors:' "  https://: file://$PWD/nvidia" \
		'  https://download.nvidia.com/: http://user:secret@download.nvidia.com/' >lab.yaml
	repo_create repo2
	expect_status 0 "${ISOLATED[@]}" env "http_proxy=$NVIDIA" gpu-stack sync --repo repo2 --accept-license lab.yaml
	expect_equal "$(offered repo2)" "driver 580.82.07; stack 12.9 12.9.0"
	grep -q '^GET http://download.nvidia.com/.*run ' server.log
	expect_no_match developer server.log
	expect_lacks "$output$(<lab.lock)" secret
}

# expect_mistake TEXT LINE...
expect_mistake() {
	write_lab_file "${@:2}"
	expect_failure "$1"
}

test_mistakes_have_their_line_and_the_nearest_names() {
	start_with_one_driver
	expect_mistake "lab.yaml:2: there is no key 'stack'; did you mean 'stacks'?" 'drivers: [580]' 'stack: [12.9]'
	expect_mistake "lab.yaml:3: there is no key 'cudnn' here; the keys are cuda, architectures, with" 'stacks:' '- cuda: 12.9' '  cudnn: 9'
	expect_mistake "lab.yaml:2: a stack needs the key 'cuda'" 'stacks:' '- with: {cudnn: 9}'
	expect_mistake "lab.yaml:2: NVIDIA has no cuda 12.7; the nearest are 11.8.0, 12.1.1, 12.9.0, 12.10.0" 'stacks:' '- cuda: 12.7'
	expect_mistake "lab.yaml:1: NVIDIA has no cuda 9.7; the nearest are 9.2." 'stacks: [9.7]'
	expect_mistake "lab.yaml:1: NVIDIA has no driver 580.95; the nearest are 535.274.02, 580.82.07" 'drivers: [580.95]'
	expect_mistake "lab.yaml:1: driver needs one version" 'drivers: 535, 580'
	expect_mistake "lab.yaml:1: there is no product 'cudn'; did you mean 'cudnn'?" 'stacks: [{cuda: 12.9, with: [cudn]}]'
	expect_mistake "the known ones are compat, cublas" 'stacks: [{cuda: 12.9, with: [pytorch]}]'
	expect_mistake "cudnn 9.14 has no build for CUDA 11.8; the newest that has is 9.10.2" 'stacks: [{cuda: 11.8, with: {cudnn: 9.14}}]'
	expect_mistake "cudnn needs one version" 'stacks: [{cuda: 12.9, with: {cudnn: }}]'
	expect_mistake "lab.yaml:1: expected a list of architectures, such as [x86_64, aarch64]" 'architectures: [ppc64le]'
	expect_mistake "lab.yaml:1: 'Orin' is Jetson, which is another platform" 'architectures: [amd64, Orin]'
	expect_mistake "lab.yaml:1: 'tegra' is Jetson" 'stacks: [{cuda: 12.9, architectures: tegra}]'
	expect_mistake "lab.yaml:1: a driver needs the key 'driver'" 'drivers: [{architectures: arm64}]'
	expect_mistake "lab.yaml:2: the key 'drivers' is repeated" 'drivers: [535]' 'drivers: [580]'
	expect_mistake "lab.yaml:1: ./nowhere: No such file" 'files: nowhere'
	expect_mistake "larger than 256 KiB" "$(head -c 300000 /dev/zero | tr '\0' '#')"
	expect_mistake "(line 2 has a tab; YAML takes blanks)" 'stacks:' $'\t- cuda: 12.9'
	expect_mistake "(line 2 has a no-break space)" 'stacks:' $'- cuda:\xc2\xa012.9' '  with: {cudnn: 9}'
	expect_mistake "(line 1 has a Markdown fence)" $'\x60\x60\x60yaml' 'drivers: [580]'
	: >lab.yaml
	expect_failure "lab.yaml:1: expected exactly one YAML document, but it is empty"
}

test_what_needs_a_login_has_its_page_and_name() {
	start_with_one_driver
	forget_requests
	expect_mistake "cudnn 8.2 for CUDA 11.8 needs a login" 'stacks: [{cuda: 11.8, with: {cudnn: 8.2}}]'
	expect_contains "$output" "https://developer.nvidia.com/rdp/cudnn-archive"
	expect_contains "$output" "cudnn-11.8-linux-x64-v8.2*.tgz"
	expect_mistake "TensorRT-*10.4*" 'stacks: [{cuda: 12.9, with: {tensorrt: 10.4}}]'
	expect_mistake "fetch cuda*_9.2*linux*.run" 'stacks: [9.2]'
	expect_no_match -F .tar.xz <(requests)
}

test_a_file_as_people_save_it_gives_the_same_lock() {
	local clean
	start_nvidia
	write_lab_file 'drivers: [580]' 'stacks: [{cuda: 12.10, with: {cudnn: 9.10}}]'
	sync_to repo
	clean=$(<lab.lock)
	write_lab_file $'\xef\xbb\xbf---' '# Our lab' 'drivers: "580"' 'files:' 'stacks:' "  - cuda: '12.10' " '    with:' '      - cuDNN: 9.10'
	sed -i 's/$/\r/' lab.yaml lab.lock
	sync_to repo --update
	expect_contains "$output" "Nothing changed"
	expect_same "$(tr -d '\r' <lab.lock)" "$clean"
}

test_a_damaged_lock_is_refused() {
	local good filter
	start_with_one_driver
	good=$(<lab.lock)
	for filter in '.format = 3' '.entries += .entries' '.entries[0].downloads = []' 'del(.entries[0].wanted)' \
		'.entries[0].downloads[0].'{'sha256 = "00"','size = -1','url = "file:///x"','url = "https://x/%2e%2e"'}; do
		jq "$filter" <<<"$good" >lab.lock
		BEFORE=$(published_state)
		expect_failure "lab.lock: "
	done
	printf '%s\n' '<<<<<<< ours' "$good" >lab.lock
	BEFORE=$(published_state)
	expect_failure "lab.lock: line 1 is not JSON"
}

test_an_index_cannot_name_a_file_elsewhere() {
	local index=nvidia/developer.download.nvidia.com/compute/cuda/redist/redistrib_12.9.0.json good filter
	start_with_one_driver
	good=$(<"$index")
	for filter in 'relative_path = "../../x.tar.xz"' 'relative_path = "a/.."' 'sha256 = "none"' 'size = "many"'; do
		jq ".cuda_nvcc[\"linux-x86_64\"].$filter" <<<"$good" >"$index"
		expect_failure "lab.yaml:2: "
	done
}

run_tests "$@"
