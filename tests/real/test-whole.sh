#!/bin/bash
# The rules on parts and release candidates, against NVIDIA's real listings, real clients and the
# repositories of an earlier release.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/client.sh"
source "$TOP/tests/lib/downloads.sh"
source "$TOP/tests/lib/release.sh"
source "$TOP/tests/lib/whole.sh"

expect_nothing_waits() {
	gpu-stack inspect "$@" >/dev/null 2>notes
	expect_lacks "$(<notes)" incomplete
}

# Each real index follows a runfile of its series that has every part which the series had.
test_no_real_index_waits() {
	need_samples
	fixtures <<-'EOF'
		import json
		later = {"include/cccl/thrust/sort.h": 11, "lib64/libcufile.so.0": 11, "lib64/libcusolver.so.11": 11,
		         "lib64/libnvjpeg.so.11": 11, "lib64/libnvrtc.so.11": 11, "include/nvml.h": 11,
		         "include/cuda_profiler_api.h": 11, "lib64/libnvptxcompiler_static.a": 11, "bin/cuobjdump": 11,
		         "bin/nvdisasm": 11, "bin/nvprune": 11, "compute-sanitizer/compute-sanitizer": 11,
		         "nsight-systems-1/bin/nsys": 11, "samples/Makefile": 11, "lib64/libnvJitLink.so.12": 12,
		         "lib64/libnvfatbin.so.12": 12.4}
		for folder in "cuda", "redistrib":
		    for release in listings.versions(f"{folder}/cuda-redistrib_*.json"):
		        os.mkdir(release)
		        series = toolkits.series_of(release)
		        tree = modern.toolkit_tree(release) | {"version.json": modern.version_json(f"{series}.0")}
		        tree |= {path: File(path) for path, since in later.items() if float(series) >= since}
		        if float(series) >= 13:
		            tree = {path: member for path, member in tree.items() if not re.search("nvvp|prof$", path)}
		        modern.write_cuda11(pathlib.Path(release, "cuda.run"), f"{series}.0", "535.1", tree)
		        listings.write_redistributables(pathlib.Path(release), f"{folder}/cuda-redistrib_{release}.json")
	EOF
	local release
	for release in */; do
		echo "== $release"
		expect_nothing_waits "$release"
		# The same check does miss an archive.
		rm "$release"/{libcusparse-*,cuda_nvrtc-*}
		expect_status 0 gpu-stack inspect "$release"
		grep -E '(with its|the first lacks) cusparse, nvrtc[.;]' <<<"$output"
	done
}

# An update may come in another form than the release before it.
test_no_real_toolkit_listing_waits_in_either_form() {
	local folder
	need_samples
	fixtures <<-'EOF'
		for version in listings.versions("cuda/cuda-*-deb-contents.tsv"):
		    series = toolkits.series_of(version)
		    for order in (1, 2), (2, 1):
		        folder = pathlib.Path(f"{version}-{order[0]}")
		        folder.mkdir()
		        as_runfile, as_debs = (f"{series}.{number}" for number in order)
		        packages = listings.deb_trees(version, listings.deb_rows(version))
		        tree, samples = listings.runfile_trees(version, packages)
		        tree["version.txt"] = File(f"CUDA Version {as_runfile}\n")
		        toolkits.write_nested(folder / "cuda.run", as_runfile, False, tree, samples)
		        for files in packages.values():
		            files |= {path: File(f"CUDA Version {as_debs}\n") for path in files if path.endswith("/version.txt")}
		        repackaged.write_local_repository(folder / "local.deb", as_debs, packages)
	EOF
	for folder in */; do
		expect_nothing_waits "$folder"
		expect_lacks "$(<notes)" "are both"
	done
}

test_no_real_driver_or_library_waits() {
	need_samples
	fixtures <<-'EOF'
		os.mkdir("in")
		for version in listings.versions("driver/*.manifest"):
		    drivers.write_driver(f"in/{version}.run", version, drivers.tree_for_manifest(listings.driver_lines(version)))
		for library in "cudnn", "nccl":
		    for rest in listings.versions(f"cuda/{library}*.files"):
		        listings.write_library_archive(f"in/{library}{rest}.tgz", f"{library}{rest}.files")
	EOF
	expect_nothing_waits in
}

client_upgrades_from_the_candidate() {
	local packages=(gpu-stack-6.5-{runtime,cudnn2,tool})
	local files=(/usr/local/cuda-6.5/lib64/lib{cufft,cudnn}.so.6.5 /opt/tool/bin/tool)
	write_candidates_and_finals
	build_into repo --specs specs candidate
	client_create "$1" repo
	client_install "${packages[@]}"
	expect_equal "$(in_root grep -l 'this is the candidate' "${files[@]}" | xargs)" "${files[*]}"
	build_into repo final
	client_upgrade
	expect_equal "$(in_root grep -l 'this is the final' "${files[@]}" | xargs)" "${files[*]}"
}
for_each_manager client_upgrades_from_the_candidate apt dnf

test_a_candidates_patch_gives_way_too() {
	stand_ins in cuda-linux64-rel-8.0.61-1.run cuda_8.0.61.2_linux.run
	fixtures <<<'toolkits.write_patch(pathlib.Path("cuda_8.0.61.2_rc_linux.run"), "8.0.61", "3")'
	build_into repo in
	build_into repo cuda_8.0.61.2_rc_linux.run
	expect_versions repo gpu-stack-8.0-runtime 8.0.61.2-1
}

test_a_patch_does_not_undo_insisting() {
	fixtures <<-'EOF'
		toolkits.write_nested(pathlib.Path("older.run"), "8.0.44", False)
		toolkits.write_inner("without-samples.run", "8.0.61")
	EOF
	stand_ins . cuda_8.0.61.2_linux.run
	build_into repo --allow-incomplete older.run without-samples.run
	expect_contains "$output" "gpu-stack-8.0-cuda=8.0.61 is allowed to lack samples"
	build_into repo cuda_8.0.61.2_linux.run
	expect_versions repo gpu-stack-8.0-runtime "8.0.44-1 8.0.61.2-1"
	gpu-stack verify --repo repo
}

# publish_partial_toolkit CHANNEL: the earlier release takes one archive for a toolkit.
publish_partial_toolkit() {
	stand_ins . cuda_12.9.1_linux.run redistrib_12.9.2.json nccl_2.18.3-1+cuda12.1_x86_64.txz
	with_release build_into repo cuda_12.9.1_linux.run
	with_release build_into repo --channel "$1" libcublas-*
}

# Prints the command of the last output that starts with those words.
advised() {
	grep -o "\`gpu-stack $1 --repo[^\`]*" <<<"$output" | head -n 1 | cut -c 2-
}

test_a_published_partial_toolkit_stays_and_verify_names_the_ways_out() {
	local remove keep both
	publish_partial_toolkit stable
	expect_status 1 gpu-stack verify --repo repo
	expect_contains "$output" "stable: gpu-stack-12.9-cuda=12.9.2 lacks nvcc"
	remove=$(advised remove) keep=$(advised build)

	build_into repo --channel testing nccl_*
	expect_contains "$output" "but stays because it is published"
	gpu-stack promote --repo repo
	both=$(repo_packages repo | awk '$1 == "gpu-stack-12.9-dev" { print $2 }' | xargs)
	expect_contains "$both" " 12.9.2-"
	gpu-stack remove --repo repo --channel testing gpu-stack-12.9-cuda=12.9.2
	cp -a repo before

	eval "$remove"
	expect_versions repo gpu-stack-12.9-dev "${both% *}"
	gpu-stack verify --repo repo

	rm -r repo
	mv before repo
	eval "$keep" libcublas-*
	expect_versions repo gpu-stack-12.9-dev "$both"
	gpu-stack verify --repo repo
}

test_a_partial_toolkit_on_testing_is_not_promoted_unasked() {
	publish_partial_toolkit testing
	expect_status 1 gpu-stack promote --repo repo
	expect_contains "$output" "gpu-stack-12.9-cuda=12.9.2 lacks nvcc"
	eval "$(advised build)" libcublas-*
	gpu-stack promote --repo repo
	gpu-stack verify --repo repo
}

test_candidates_that_an_earlier_release_published() {
	write_candidates_and_finals
	mv final/tool-1.0.tgz .
	with_release build_into repo --specs specs final
	with_release build_into repo candidate
	expect_newest repo gpu-stack-6.5-cudnn2 -2 candidate

	build_into repo candidate
	expect_newest repo gpu-stack-6.5-cudnn2 -3 final
	expect_contains "$(repo_packages repo)" "gpu-stack-6.5-tool 1.0rc3-"
	build_into repo tool-1.0.tgz
	expect_versions repo gpu-stack-6.5-tool "1.0~rc3-1 1.0-1"
}

run_tests "$@"
