#!/bin/bash
# Downloads that lack parts wait, and release candidates give way to final releases.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/client.sh"
source "$TOP/tests/lib/downloads.sh"
source "$TOP/tests/lib/whole.sh"

set_up() {
	stand_ins "$SHARED/update" redistrib_12.9.2.json
	stand_ins "$SHARED" cuda_12.9.1_linux.run
	build_into "$SHARED/base" "$SHARED/cuda_12.9.1_linux.run"
}

test_a_stray_archive_leaves_nvcc_on_the_hosts() {
	cp -a "$SHARED/base" repo
	client_create apt repo
	client_install gpu-stack-12.9-toolkit
	fixtures <<-'EOF'
		repackaged.write_conda(pathlib.Path("cuda-cudart-12.9.79-0.conda"), "cuda-cudart", "12.9.79",
		                       binaries.chain("lib", "cudart", "12", "12.9.79"))
	EOF
	build_into repo "$SHARED"/update/libcublas-* cuda-cudart-*
	expect_waiting "gpu-stack-12.9-cuda 12.9.2" "libcublas-" "nvcc, cudart, headers, cufft"
	expect_waiting "gpu-stack-12.9-cuda 12.9.79" "cuda-cudart-12.9.79-0.conda" "nvcc, headers, cublas"
	gpu-stack verify --repo repo
	client_upgrade
	expect_contains "$(in_root /usr/local/cuda-12.9/bin/nvcc)" V12.9.1

	build_into repo "$SHARED/update"
	client_upgrade
	expect_contains "$(in_root /usr/local/cuda-12.9/bin/nvcc)" V12.9.2
}

test_what_waits_is_named_at_each_build_until_it_is_removed() {
	local stray=("$SHARED"/update/cuda_{cudart,nvcc}-*)
	cp -a "$SHARED/base" repo
	stand_ins . nccl_2.18.3-1+cuda12.1_x86_64.txz
	build_into repo "${stray[@]}" nccl_*
	expect_versions repo gpu-stack-12.9-nccl2 2.18.3-1
	gpu-stack prune --repo repo --keep 0

	# The summaries in the plan cache are enough.
	strace -f -o trace -e trace=openat -E ASAN_OPTIONS=detect_leaks=0 gpu-stack build --repo repo nccl_* 2>notes
	output=$(<notes)
	expect_waiting "gpu-stack-12.9-cuda 12.9.2" "${stray[1]##*/}" "cublas, cupti, nvvp, nsight-compute."
	expect_contains "$(<trace)" plans.json
	expect_lacks "$(<trace)" .jsonl

	gpu-stack remove --repo repo "${stray[@]##*/}"
	build_into repo nccl_*
	expect_lacks "$output" incomplete
	expect_versions repo gpu-stack-12.9-dev 12.9.1-1
}

readonly HALVES=(libnccl{2,-dev}_2.18.3-1+cuda12.1_amd64.deb)

nccl_in() {
	repo_packages repo --channel "$1" | awk '$1 == "gpu-stack-12.9-nccl2" { print $2 }'
}

test_a_version_that_is_whole_in_one_channel_still_waits_in_the_other() {
	cp -a "$SHARED/base" repo
	stand_ins . "${HALVES[@]}" NVIDIA-Linux-x86_64-535.261.03.run
	build_into repo "${HALVES[0]}"
	build_into repo --channel testing NVIDIA-*
	build_into repo "${HALVES[1]}"
	gpu-stack remove --repo repo --channel testing gpu-stack-driver-535
	expect_equal "$(nccl_in testing)" ""
	gpu-stack promote --repo repo
	expect_equal "$(nccl_in stable)" 2.18.3-1
	gpu-stack verify --repo repo
}

test_a_published_version_is_never_stripped() {
	cp -a "$SHARED/base" repo
	stand_ins . "${HALVES[@]}" NVIDIA-Linux-x86_64-535.261.03.run
	build_into repo "${HALVES[0]}"
	build_into repo --channel testing "${HALVES[1]}"
	gpu-stack promote --repo repo
	expect_untouched repo "gpu-stack-12.9-nccl2=2.18.3 would then lack headers" \
		gpu-stack remove --repo repo --published "${HALVES[1]}"
	gpu-stack rollback --repo repo
	build_into repo --channel testing NVIDIA-*
	expect_contains "$output" "This takes away from testing: gpu-stack-12.9-nccl2 2.18.3."
	gpu-stack verify --repo repo
}

test_archives_that_two_updates_share_do_not_wait() {
	stand_ins first redistrib_13.0.1.json
	stand_ins second redistrib_13.0.2.json
	build_into repo first
	build_into repo --channel testing second
	gpu-stack promote --repo repo
	gpu-stack rollback --repo repo
	build_into repo --channel testing --allow-incomplete first
	expect_lacks "$output" incomplete
	expect_contains "$output" "This takes away from testing: gpu-stack-13.0 13.0.2, gpu-stack-13.0-cuda 13.0.2"
	build_into repo second/{libcublas,libnvvm}-*
	expect_waiting "gpu-stack-13.0-cuda 13.0.2" ": $(basename second/libcublas-*) waits" nvcc
	gpu-stack verify --repo repo
}

test_insisting_is_remembered_and_promoted() {
	cp -a "$SHARED/base" repo
	stand_ins . nccl_2.18.3-1+cuda12.1_x86_64.txz
	build_into repo --channel testing "$SHARED"/update/libcublas-*
	# It covers only the downloads that are given with it.
	build_into repo --channel testing --allow-incomplete "$SHARED/cuda_12.9.1_linux.run"
	expect_waiting "gpu-stack-12.9-cuda 12.9.2" libcublas- nvcc
	build_into repo --channel testing --allow-incomplete "$SHARED"/update/libcublas-*
	build_into repo nccl_*
	gpu-stack promote --repo repo
	gpu-stack remove --repo repo gpu-stack-12.9-nccl2 2>notes
	expect_lacks "$(<notes)" lacks
	expect_versions repo gpu-stack-12.9-dev "12.9.1-1 12.9.2-1"
	gpu-stack verify --repo repo
}

test_the_first_of_a_series_must_be_whole_too() {
	stand_ins . cudatoolkit-9.2.148-0.tar.bz2 redistrib_13.0.2.json
	build_into repo "$SHARED"/update/cuda_nvcc-* cudatoolkit-* cuda_{nvcc,cudart}-*
	expect_waiting "gpu-stack-13.0-cuda 13.0.2" cuda_nvcc- "crt, nvvm."
	expect_waiting "gpu-stack-12.9-cuda 12.9.2" cuda_nvcc- "cudart, headers."
	expect_versions repo gpu-stack-12.9 ""
	# It claims to be the libraries only.
	expect_versions repo gpu-stack-9.2 9.2.148-1
}

test_addons_and_drivers_that_lack_parts_wait() {
	cp -a "$SHARED/base" repo
	write_lab_recipe
	fixtures <<-'EOF'
		def without(pattern, tree):
		    return {path: member for path, member in tree.items() if not re.search(pattern, path)}

		os.mkdir("whole")
		os.mkdir("partial")
		write_tar("whole/cudnn.tgz", addons.cudnn_tree("9.10.0", "12"))
		write_tar("partial/jit.tgz", without("_ops|_adv", addons.cudnn_tree("9.14.0", "12")))
		write_tar("partial/again.tgz", without("_adv", addons.cudnn_tree("9.10.0", "12"))
		          | {f"doc/{page}": File("more files") for page in range(9)})
		write_tar("partial/less.tgz", without("static", addons.cudnn_tree("9.10.0", "12")))
		write_tar("whole/tool-1.0.tgz", {"bin/tool": File("1"), "include/tool.h": File("1")})
		write_tar("partial/tool-1.1.tgz", {"bin/tool": File("2")})
		drivers.write_driver("whole/driver.run", "535.230.02")
		lines = [line for line in drivers.manifest_lines("535.261.03") if "COMPAT32" not in line]
		drivers.write_driver("partial/no-compat32.run", "535.261.03", drivers.tree_for_manifest(lines))
	EOF
	stand_ins partial libnccl2_2.18.3-1+cuda12.1_amd64.deb
	build_into repo --specs specs whole partial
	expect_waiting "gpu-stack-12.9-cudnn9 9.14.0" jit.tgz "cudnn_ops, cudnn_adv."
	expect_waiting "gpu-stack-12.9-cudnn9 9.10.0" again.tgz "cudnn_adv."
	expect_contains "$output" "less.tgz and cudnn.tgz are both gpu-stack-12.9-cudnn9 9.10.0, but the first lacks static-libraries"
	expect_waiting "gpu-stack-12.9-nccl2 2.18.3" libnccl2_ "headers."
	expect_waiting "gpu-stack-12.9-tool 1.1" tool-1.1.tgz "headers."
	expect_waiting "gpu-stack-driver-535 535.261.03" no-compat32.run "32-bit-libraries."
	expect_versions repo gpu-stack-12.9-cudnn9 9.10.0-1
	expect_versions repo gpu-stack-driver-535 535.230.02-1

	build_into repo --allow-incomplete partial
	expect_versions repo gpu-stack-12.9-cudnn9 "9.10.0-2 9.14.0-1"
	expect_versions repo gpu-stack-12.9-nccl2 2.18.3-1
	expect_versions repo gpu-stack-12.9-tool "1.0-1 1.1-1"
	expect_versions repo gpu-stack-driver-535 "535.230.02-1 535.261.03-1"
}

test_two_downloads_of_one_name_are_told_apart() {
	local digest
	mkdir earlier later
	stand_ins earlier cuda_8.0.27_linux.run
	fixtures <<-'EOF'
		for folder in "earlier", "later":
		    write_tar(f"{folder}/cudnn.tgz", addons.cudnn_tree("5.1.5", "8.0") | {"doc/page": File(folder)})
	EOF
	digest=$(sha256sum <earlier/cudnn.tgz | cut -c -64)
	build_into repo earlier
	build_into repo later
	expect_contains "$output" "cudnn.tgz (SHA-256 $digest) and cudnn.tgz are both" "but differ; using the second"
	gpu-stack remove --repo repo --published "$digest"
	build_into repo later
	expect_lacks "$output" "are both"
	expect_versions repo gpu-stack-8.0-cudnn5 5.1.5-2
}

test_a_candidate_never_displaces_the_final_release() {
	local package
	write_candidates_and_finals
	build_into final-first --specs specs final
	build_into final-first candidate
	expect_contains "$output" "are both gpu-stack-6.5-cudnn2 2.0.0, but the first is a release candidate"
	build_into candidate-first --specs specs candidate
	build_into candidate-first final
	for package in gpu-stack-{6.5-runtime,6.5-cudnn2,driver-340}; do
		expect_newest final-first "$package" -1 final
		expect_newest candidate-first "$package" -2 final
	done
	expect_versions final-first gpu-stack-6.5-tool "1.0~rc3-1 1.0-1"

	echo "== the way back to the candidate is to remove the final release's file"
	gpu-stack remove --repo final-first --published "$(sha256sum <final/cudnn.tgz | cut -c -64)"
	expect_newest final-first gpu-stack-6.5-cudnn2 -2 candidate
}

run_tests "$@"
