#!/bin/bash
# What `gpu-stack sync` resolves, publishes and withdraws.
# shellcheck disable=SC2119
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/doctor.sh"
source "$TOP/tests/lib/client.sh"
source "$TOP/tests/lib/downloads.sh"
source "$TOP/tests/lib/sync.sh"

set_up() {
	make_nvidia
}

from_one_file_to_a_client() {
	local folder=nvidia/download.nvidia.com/XFree86/Linux-x86_64/580.82.07
	local name=NVIDIA-Linux-x86_64-580.82.07.run
	start_nvidia
	"$TOP/tests/fixtures/quick-drivers.py" "$folder" 580.82.07
	(cd "$folder" && sha256sum "$name" >"$name.sha256sum")
	write_lab_file 'architectures: [x86_64]' 'drivers: [580, 535.274.02]' 'stacks:' '  - cuda: 12.9' \
		'    with: {cudnn: 9.10, nccl: 2, cutensor: latest}' '  - cuda: 13.0.2'
	sync_to repo
	expect_equal "$(offered repo)" "addon 12.9 cudnn 9.10.2; addon 12.9 cutensor 2.3.1.0; addon 12.9 nccl 2.27.7; \
driver 535.274.02; driver 580.82.07; stack 12.9 12.9.0; stack 13.0 13.0.2"
	expect_contains "$output" "NVIDIA publishes no digest of NVIDIA-Linux-x86_64-535.274.02.run"
	expect_lacks "$output" "no digest of NVIDIA-Linux-x86_64-580"
	expect_contains "$output" "not part of a toolkit): libnvidia_nscq"
	expect_contains "$output" "no build for x86_64 Linux): nsight_vse"
	expect_contains "$(<lab.lock)" nccl_2.27.7-1%2Bcuda12.9_x86_64.txz
	expect_no_match 127.0.0.1 lab.lock
	[[ ! -e repo/.incoming ]]
	gpu-stack verify --repo repo
	client_create "$1" repo 2330
	client_install gpu-stack-12.9 gpu-stack-12.9-{cutensor2,nccl2}-dev
	expect_driver 580.82.07 open
	expect_contains "$(in_root cat /usr/local/cuda-12.9/include/libcutensor.h)" "for 12"
	expect_contains "$(in_root ldconfig -p)" libcutensor.so.2
}
for_each_manager from_one_file_to_a_client apt dnf

test_the_lock_has_each_address_size_and_digest() {
	local url size digest
	start_nvidia
	write_lab_file 'drivers: [535]' 'stacks: [{cuda: 12.1, with: [nccl]}]'
	sync_to repo
	jq -r '.entries[].downloads[] | "\(.url) \(.size) \(.sha256)"' lab.lock | nonempty >locked
	while read -r url size digest; do
		url=nvidia/${url#https://}
		expect_equal "$size $digest" "$(stat -c %s "${url//%2B/+}") $(sha256sum <"${url//%2B/+}" | cut -c -64)"
	done <locked
	expect_contains "$(<locked)" cuda12.4_x86_64.txz
}

test_with_nothing_new_nothing_changes() {
	local before
	start_nvidia
	write_lab_file 'drivers: [535]' 'stacks: [{cuda: 12.9, with: {cudnn: 9}}]'
	sync_to repo
	before=$(tree_state repo)$(stat -c %y lab.lock)
	forget_requests
	sync_to repo
	expect_contains "$output" "Nothing changed"
	expect_equal "$(requests)" ""
	sync_to repo --update
	expect_contains "$output" "Nothing changed"
	expect_no_match -E '^GET .*\.(xz|run) ' <(requests)
	expect_same "$(tree_state repo)$(stat -c %y lab.lock)" "$before"
}

test_only_update_takes_newer_releases() {
	start_nvidia
	write_lab_file 'drivers: [580]' 'stacks: [{cuda: 12.9, with: {cudnn: 9.10}}]'
	sync_to repo
	release add_driver '"580.95.05"' add_cuda '"12.9.1", cuda_cccl="12.9.0.5", nsight_compute="12.9.0.5"'
	# A new line is resolved, and the others stay as they are.
	write_lab_file 'drivers: [580, 535.261.03]' 'stacks: [{cuda: 12.9, with: {cudnn: 9.10}}]'
	sync_to repo
	expect_equal "$(offered repo)" "addon 12.9 cudnn 9.10.2; driver 535.261.03; driver 580.82.07; stack 12.9 12.9.0"
	forget_requests
	sync_to repo --update
	expect_contains "$output" "cuda 12.9: 12.9.1, which is newer than 12.9.0"
	expect_equal "$(offered repo)" "addon 12.9 cudnn 9.10.2; driver 535.261.03; driver 580.95.05; stack 12.9 12.9.1"
	expect_no_match -E 'cuda_cccl.*xz|cudnn-linux' <(requests)
	expect_contains "$(package_files repo gpu-stack-12.9-dev)" include/cuda_cccl.h
}

test_update_never_goes_back() {
	start_nvidia
	release add_driver '"580.95.05"'
	write_lab_file 'drivers: [580]'
	sync_to repo
	rm -r nvidia/download.nvidia.com/XFree86/Linux-x86_64/580.95.05
	sync_to repo --update
	expect_contains "$output" "no longer lists driver 580.95.05"
	expect_equal "$(offered repo)" "driver 580.95.05"
	expect_lacks "$output" "goes back"
	rm lab.lock
	sync_to repo
	expect_contains "$output" "gpu-stack-driver-580 goes back from 580.95.05 to 580.82.07"
}

test_a_list_that_is_gone_is_named() {
	start_nvidia
	echo releases.json 404 >faults
	write_lab_file 'drivers: [535, 580]'
	sync_to repo
	expect_equal "$(grep -c 'releases.json (404), so a newer release may be missed' <<<"$output")" 1
}

test_an_update_never_loses_a_part_unasked() {
	local channel
	start_nvidia
	write_lab_file 'stacks: [12.9]'
	sync_to repo
	release add_cuda '"12.9.1", libcublas=None'
	for channel in stable testing; do
		expect_untouched repo/public "gpu-stack-12.9-cuda=12.9.1 lacks cublas, and would replace 12.9.0" \
			run_sync repo --update --channel "$channel"
	done
	expect_no_match -F 12.9.1 lab.lock
	sync_to repo --update --allow-incomplete
	expect_equal "$(offered repo)" "stack 12.9 12.9.1"
	sync_to repo --update
	expect_contains "$output" "Nothing changed"
}

test_a_release_is_rejected_by_naming_the_one_before() {
	start_nvidia
	write_lab_file 'drivers: [580]'
	sync_to repo
	release add_driver '"580.95.05"'
	sync_to repo --update --channel testing
	expect_status 0 gpu-stack remove --repo repo --channel testing gpu-stack-driver-580
	expect_contains "$output" "name that one in full in the lab's file"
	write_lab_file 'drivers: [580.82.07]'
	sync_to repo --update --channel testing
	gpu-stack promote --repo repo
	expect_equal "$(offered repo --channel testing), $(offered repo)" "driver 580.82.07, driver 580.82.07"
}

test_a_dry_run_knows_what_leaves_with_a_toolkit_and_what_comes_back() {
	start_nvidia
	write_lab_file 'drivers: [535]' 'stacks: [12.9]'
	sync_to repo
	build_into repo nvidia/*/compute/cudnn/redist/*/*/*8.9.7.29_cuda12*
	gpu-stack remove --repo repo gpu-stack-driver-535
	write_lab_file 'stacks: [12.9]'
	sync_to repo
	gpu-stack prune --repo repo --keep 0
	write_lab_file 'drivers: [535]' 'stacks: [13.0]'
	sync_to repo --dry-run
	expect_equal "$(sed -n 's/^Would \([pw]\).*: /\1 /p' <<<"$output" | sort | paste -sd ,)" \
		"p cuda 13.0.2,p driver 535.274.02,w gpu-stack-12.9-cuda 12.9.0,w gpu-stack-12.9-cudnn8 8.9.7"
	sync_to repo
	expect_equal "$(offered repo)" "driver 535.274.02; stack 13.0 13.0.2"
}

test_a_dry_run_says_what_is_newer() {
	local before
	start_nvidia
	write_lab_file 'drivers: [580]' 'stacks: [{cuda: 12.9, with: {cudnn: 9}}]'
	expect_status 0 "${ISOLATED[@]}" gpu-stack sync --repo new --dry-run lab.yaml
	expect_contains "$output" "Would fetch 8 files, "
	expect_contains "$output" "Would publish to stable: cudnn 9.14.0 for CUDA 12.9"
	[[ ! -e new ]]
	[[ ! -e lab.lock ]]
	sync_to repo
	sync_to repo --dry-run --update
	expect_contains "$output" "Nothing changed"
	release add_driver '"580.95.05"'
	before=$(tree_state repo)$(<lab.lock)
	forget_requests
	sync_to repo --dry-run --update
	expect_contains "$output" "/NVIDIA-Linux-x86_64-580.95.05.run ("
	expect_equal "$(grep '^Would [pw]' <<<"$output")" "Would withdraw from stable: gpu-stack-driver-580 580.82.07
Would publish to stable: driver 580.95.05"
	write_lab_file 'drivers: [580]' 'stacks: [12.9]'
	sync_to repo --dry-run
	expect_contains "$output" "This takes away from stable: gpu-stack-12.9-cudnn9 9.14.0."
	expect_no_match -E '^GET .*\.(xz|run) ' <(requests)
	expect_same "$(tree_state repo)$(<lab.lock)" "$before"
}

test_each_stack_gets_its_own_addons() {
	start_nvidia
	write_lab_file 'stacks:' '- {cuda: 11.8, with: {cudnn: latest}}' '- {cuda: 12.1, with: {cudnn: 9.1}}' \
		'- {cuda: 12.9, with: {cuDNN: 9.10.2.21}}' '- {cuda: 12.10}' '- {cuda: 13, with: [cudnn]}'
	sync_to repo
	expect_equal "$(offered repo)" "addon 11.8 cudnn 9.10.2; addon 12.1 cudnn 9.1.1; addon 12.9 cudnn 9.10.2; \
addon 13.0 cudnn 9.14.0; stack 11.8 11.8.0; stack 12.1 12.1.1; stack 12.9 12.9.0; stack 12.10 12.10.0; stack 13.0 13.0.2"
	forget_requests
	write_lab_file 'stacks:' '- {cuda: 12.9}' '- {cuda: 12.10, with: {cudnn: 9.10}}'
	sync_to repo
	expect_equal "$(offered repo)" "addon 12.10 cudnn 9.10.2; stack 12.9 12.9.0; stack 12.10 12.10.0"
	expect_no_match -F .tar.xz <(requests)
}

test_what_build_added_is_left_alone() {
	start_nvidia
	stand_ins old cuda_8.0.27_linux.run
	build_into repo old nvidia/download.nvidia.com/XFree86/Linux-x86_64/535.261.03
	write_lab_file 'drivers: [535.261.03, 535.274.02, 580]'
	forget_requests
	sync_to repo
	expect_no_match -E '^GET .*535.261.03.run ' <(requests)
	build_into repo nvidia/download.nvidia.com/XFree86/Linux-x86_64/580.82.07
	sync_to repo
	write_lab_file 'drivers: []'
	sync_to repo
	expect_contains "$output" "This takes away from stable: gpu-stack-driver-535 535.274.02."
	expect_equal "$(offered repo | sed -E 's/driver 36[0-9.]*; //')" "driver 535.261.03; driver 580.82.07; stack 8.0 8.0.27"
}

test_files_are_published_and_withdrawn() {
	start_nvidia
	mkdir lab
	stand_ins lab/downloads cuda_8.0.27_linux.run cudnn-8.0-linux-x64-v{5.1,6.0}.tgz
	export LAB=lab/old.yml
	write_lab_file 'files: [downloads/]' 'stacks: [{cuda: 8.0, with: {cudnn: 5.1}}]'
	forget_requests
	sync_to repo --dry-run
	expect_contains "$output" "Would publish to stable: cudnn-8.0-linux-x64-v6.0.tgz"
	sync_to repo
	expect_contains "$(offered repo)" "addon 8.0 cudnn 5.1.5; addon 8.0 cudnn 6.0.21;"
	rm lab/downloads/*v6.0.tgz
	sync_to repo
	expect_contains "$output" "This takes away from stable: gpu-stack-8.0-cudnn6 6.0.21."
	rm lab/downloads/*v5.1.tgz
	expect_untouched repo/public "fetch cudnn-8.0-linux-x64-v5.1" run_sync repo
	rm lab/downloads/*
	expect_untouched repo/public "old.yml:1: lab/downloads/ holds no download" run_sync repo
	expect_equal "$(requests)" ""
	[[ -s lab/old.lock ]]
}

test_a_removal_outlasts_the_next_sync() {
	start_nvidia
	write_lab_file 'drivers: [580, 535]' 'stacks: [{cuda: 12.9, with: [cudnn]}, 13.0]'
	sync_to repo
	gpu-stack remove --repo repo gpu-stack-driver-580 gpu-stack-12.9
	sync_to repo --update
	expect_contains "$output" "gpu-stack-driver-580=580.82.07 stays removed"
	expect_equal "$(offered repo)" "driver 535.274.02; stack 13.0 13.0.2"
	release add_driver '"580.95.05"'
	gpu-stack remove --undo --repo repo gpu-stack-12.9
	sync_to repo --update
	expect_equal "$(offered repo)" "addon 12.9 cudnn 9.14.0; driver 535.274.02; driver 580.95.05; stack 12.9 12.9.0; stack 13.0 13.0.2"
}

# Only an archive that is no named part changes, so nothing but the lab's file keeps the two apart.
test_an_update_of_testing_leaves_stable_alone_until_the_promote() {
	local old="addon 12.9 cudnn 9.14.0; driver 580.82.07; stack 12.1 12.1.1; stack 12.9 12.9.0"
	local new="addon 12.1 cudnn 9.14.0; driver 580.82.07; stack 12.1 12.1.1; stack 12.9 12.9.1"
	start_nvidia
	write_lab_file 'stacks: [12.1, {cuda: 12.9, with: [cudnn]}]'
	sync_to repo
	release add_cuda '"12.9.1", **dict.fromkeys(set(nvidia_site.TOOLKIT) - {"cuda_cuxxfilt"}, "12.9.0.5")'
	write_lab_file 'stacks: [{cuda: 12.1, with: [cudnn]}, 12.9]'
	sync_to repo --channel testing --update
	build_into repo nvidia/download.nvidia.com/XFree86/Linux-x86_64/580.82.07
	expect_equal "$(offered repo)" "$old"
	gpu-stack promote --repo repo
	expect_equal "$(offered repo)" "$new"
	sync_to repo
	expect_contains "$output" "Nothing changed"
	gpu-stack rollback --repo repo
	expect_equal "$(offered repo)" "$old"
	gpu-stack verify --repo repo
}

test_a_stack_that_no_driver_runs_is_named() {
	start_nvidia
	release add_cuda '"13.9.0"'
	write_lab_file 'drivers: [535]' 'stacks: [12.9, 13.0, 13.9]'
	sync_to repo --dry-run
	expect_contains "$output" "runs CUDA 13.0.2, which needs 580.65.06 or later"
	sync_to repo
	expect_contains "$output" "runs CUDA 13.0.2, which needs 580.65.06 or later"
	expect_contains "$output" "runs CUDA 13.9.0, which needs 580"
	expect_lacks "$output" "runs CUDA 12.9"
	write_lab_file 'drivers: [535, 580]' 'stacks: [12.9, 13.0, 13.9]'
	sync_to repo
	expect_lacks "$output" "runs CUDA"
}

test_a_cublas_patch_and_the_compat_libraries() {
	start_nvidia
	release add_library '"cublas", "libcublas", "13.0.4.1", "13"' \
		add_library '"cublas", "libcublas", "13.2.1.1", "13"' \
		add_library '"nvidia-driver", "cuda_compat", "580.95.05", "13.0"' \
		add_library '"nvidia-driver", "cuda_compat", "590.48.01", "13.1"'
	write_lab_file 'stacks: [{cuda: 13.0, with: [cublas, compat]}, {cuda: 12.9, with: [cublas]}]'
	sync_to repo
	expect_contains "$output" "cublas latest for CUDA 12.9.0: the toolkit's own is the newest"
	expect_equal "$(offered repo)" "addon 13.0 compat 580.95.05; stack 12.9 12.9.0; stack 13.0 13.0.2.0.4"
	expect_equal "$(package_files repo gpu-stack-13.0-runtime | grep -o 'libcublas.so.13\..*')" libcublas.so.13.0.4.1
	sync_to repo
	expect_contains "$output" "Nothing changed"
}

test_a_cublas_patch_reaches_only_the_stack_that_names_it() {
	start_nvidia
	release add_cuda '"13.0.3", libcublas="13.1.0.3"' add_cuda '"13.1.0", libcublas="13.1.0.3"' \
		add_library '"cublas", "libcublas", "13.1.1.3", "13"'
	write_lab_file 'stacks: [{cuda: 13.0.3, with: [cublas]}, 13.1.0]'
	sync_to repo
	expect_equal "$(offered repo)" "stack 13.0 13.0.3.1.1; stack 13.1 13.1.0"
}

test_a_new_product_and_a_new_component_need_no_change() {
	start_nvidia
	release add_cuda '"13.7.0", libnovel="1.0.0.1", cuda_cccl=None, cccl="13.7.1"' \
		add_library '"cunext", "libcunext", "3.0.1.2", "13"'
	write_lab_file 'stacks: [{cuda: latest, with: {cunext: 3}}]'
	sync_to repo
	expect_contains "$(package_files repo gpu-stack-13.7-dev | xargs)" "include/cccl.h"
	expect_contains "$(package_files repo gpu-stack-13.7-dev | xargs)" "include/libnovel.h"
	expect_contains "$(package_files repo gpu-stack-13.7-cunext3)" /usr/local/cuda-13.7/lib64/libcunext.so.3
}

test_a_lab_can_correct_an_address() {
	start_nvidia
	mkdir -p specs/sync
	mv nvidia/developer.download.nvidia.com/compute/{cuda,moved}
	sed 's|compute/cuda/|compute/moved/|' "$TOP/specs/sync/sources.yaml" >specs/sync/sources.yaml
	write_lab_file 'stacks: [12.9]'
	sync_to repo --specs specs
	expect_equal "$(offered repo)" "stack 12.9 12.9.0"
	sed -i 's/^  components:/  component:/' specs/sync/sources.yaml
	expect_untouched repo/public "unknown key 'component'" run_sync repo --specs specs
}

test_the_same_lock_and_key_give_the_same_bytes() {
	start_nvidia
	write_lab_file 'drivers: [580, 535]' 'stacks: [{cuda: 12.9, with: [cudnn, nccl, cutensor]}]'
	sync_to first
	release add_driver '"580.95.05"'
	find nvidia -name '*.json' -delete
	sleep 1.1
	forget_requests
	repo_create second
	sync_to second --jobs 1
	expect_no_match -vE '^GET .*\.(t?xz|run) ' <(requests)
	expect_same "$(tree_state second/public)" "$(tree_state first/public)"
}

test_licences_are_asked_for_without_fetching_twice() {
	start_nvidia
	write_lab_file 'drivers: [535]'
	repo_create repo
	expect_status 1 "${ISOLATED[@]}" gpu-stack sync --repo repo lab.yaml </dev/null
	expect_contains "$output" "add --accept-license"
	forget_requests
	sync_to repo
	expect_no_match -E '^GET .*\.run ' <(requests)
}

test_a_forgotten_channel_takes_nothing_from_testing_to_stable() {
	start_nvidia
	write_lab_file 'drivers: [580]'
	sync_to repo
	release add_driver '"580.95.05"'
	sync_to repo --update --channel testing
	expect_untouched repo/public "580.95.05 is in testing, and not in stable" run_sync repo
	cp -a repo other
	sync_to other --channel stable
	expect_equal "$(offered other)" "driver 580.95.05"
	gpu-stack promote --repo repo
	sync_to repo
	expect_contains "$output" "Nothing changed"
}

test_the_timer_updates_testing() {
	local command
	start_nvidia
	write_lab_file 'drivers: [580]'
	sync_to repo
	release add_driver '"580.95.05"'
	command=$(sed -n 's/^ExecStart=//p' "$TOP/specs/server/gpu-stack-sync.service")
	GPU_STACK_REPO=repo GPU_STACK_LAB_FILE=lab.yaml GPU_STACK_SYNC_OPTIONS='' "${ISOLATED[@]}" sh -uc "$command"
	expect_equal "$(offered repo --channel testing), $(offered repo)" "driver 580.95.05, driver 580.82.07"
}

test_fleet_writes_a_file_that_syncs() {
	start_nvidia
	make_host node ubuntu 22.04 5.15.0-91-generic 1b80
	gpu-doctor check --root node --json >node.json || (($? == 1 || $? == 3))
	gpu-stack fleet --lab-file node.json >planned
	expect_equal "$(<planned)" $'drivers:\n  - 580  # node\nstacks:\n  - cuda: 12.9  # node'
	: >empty.json
	expect_status 1 gpu-stack fleet --lab-file empty.json
	expect_lacks "$output" drivers:
	write_lab_file "$(<planned)"
	sync_to repo
	expect_equal "$(offered repo)" "driver 580.82.07; stack 12.9 12.9.0"
}

# sync_real_indexes FILE...: each is of another product. A library's index is tried with each
# toolkit that it has a build for.
sync_real_indexes() {
	rm -rf repo lab.lock nvidia/*/compute/*
	[[ ${1##*/} == cuda-* ]] || cp -a "$SHARED"/nvidia/*/compute/cuda nvidia/dev*/compute
	fixtures "$@" >lines <<-'EOF'
		toolkits = {"11": "11.8", "12": "12.9", "13": "13.0"}
		for path in map(pathlib.Path, sys.argv[1:]):
		    product, label = path.stem.split("-redistrib_")
		    index = nvidia_site.json.loads(path.read_text())
		    nvidia_site.add_index("nvidia", product, label, index)
		    majors = {major for part in index.values() if isinstance(part, dict)
		              for major in part.get("cuda_variant", ())} or {"12"}
		    for series in sorted(toolkits[major] for major in majors & toolkits.keys()):
		        print(f"- {label}" if product == "cuda" else f"- {{cuda: {series}, with: {{{product}: {label}}}}}")
	EOF
	write_lab_file stacks: "$(nonempty <lines)"
	sync_to repo
	gpu-stack verify --repo repo
	package_files repo 'gpu-stack-1[^_]*' >files
	{
		sed -n 's|.*/include/\(.*\)\.h$|\1|p' files
		sed -n 's/^  left out (.*): //p' <<<"$output" | tr -s ', ' '\n'
	} >placed-or-named
	jq -r 'to_entries[] | select(.value | type == "object").key' "$@" | nonempty >components
	expect_no_match -vxFf placed-or-named components
	expect_no_match -E '/include/(nvidia_|fabric|imex|libnvidia_|libnvsdm|mft|nvlsm|collectx|driver_|cudnn_[js])' files
}

test_every_real_index() {
	local index libraries=()
	need_samples
	start_nvidia
	fixtures <<-'EOF'
		names = listings.read("redistrib/cuda-13.5.0-linux-x86_64.names").split()
		pathlib.Path("cuda-redistrib_13.5.0.json").write_text(nvidia_site.json.dumps({
		    name.split("-")[0]: {"linux-x86_64": {"relative_path": name}} for name in names}))
	EOF
	for index in "$GPU_STACK_SAMPLES"/*/*-redistrib_*.json cuda-redistrib_13.5.0.json; do
		case ${index##*/} in
		cuda-* | cudnn-*) sync_real_indexes "$index" ;;
		*) libraries+=("$index") ;;
		esac
	done
	sync_real_indexes "${libraries[@]}"
}

run_tests "$@"
