#!/bin/bash
# The built-in recipes pass the gate, with every stand-in and with NVIDIA's real manifests and file
# lists. Those need GPU_STACK_SAMPLES; see tests/lib/samples.sh.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/downloads.sh"

# expect_passes REPO PATH...: the gate passes what it is given, and then the whole snapshot.
expect_passes() {
	build_into "$1" "${@:2}"
	expect_status 0 gpu-stack verify --repo "$1"
}

# expect_offered REPO NAME...
expect_offered() {
	local packages name
	packages=$'\n'$(repo_packages "$1")
	for name in "${@:2}"; do
		expect_contains "$packages" $'\n'"$name"
	done
}

test_every_kind_of_stand_in_together() {
	local examples
	expect_status 1 stand_ins
	mapfile -t examples < <(sed -n 's/^  //p' <<<"$output" | nonempty)
	stand_ins downloads "${examples[@]}" cuda_{9.2.148_396.37,10.2.89_440.33.01,12.4.1_550.54.15}_linux.run \
		NVIDIA-Linux-x86_64-{177.82-pkg2,180.22-pkg2,304.137,340.108,390.157,470.256.02}.run \
		NVIDIA-Linux-x86_64-{535.{216.01,261.03},580.95.05}.run
	expect_passes repo downloads
	expect_offered repo gpu-stack-{2.1,8.0-cudnn5,12.4-nccl2,12.4-tensorrt8,13.0,driver-535-fabricmanager}" "
}

test_a_link_may_go_through_the_default_toolkit() {
	local library
	stand_ins . cuda_8.0.27_linux.run cudnn-8.0-linux-x64-v5.1.tgz
	repo_create repo
	mkdir specs
	for library in libnowhere.so:1 libcudart.so.8.0:0; do
		printf '%s\n' "extends: cudnn" \
			"packages: {runtime: {files: [{to: /opt/link, link: /usr/local/cuda/lib64/${library%:*}}]}}" \
			>specs/cudnn.yaml
		expect_status "${library#*:}" gpu-stack build --repo repo --accept-license --specs specs ./*.{run,tgz}
		[[ $library == *:0 ]] || expect_contains "$output" "which dangles"
	done
}

test_the_real_driver_manifests() {
	need_samples
	fixtures <<-'EOF'
		os.mkdir("downloads")
		manifests = {version: listings.driver_lines(version) for version in listings.versions("driver/*.manifest")}
		manifests["595.58.03"] = listings.combined_driver_lines("595.58.03")
		for version, lines in manifests.items():
		    drivers.write_driver(f"downloads/{version}.run", version, drivers.tree_for_manifest(lines))
	EOF
	expect_passes repo downloads
	expect_offered repo gpu-stack-driver-{304,384,440,460,595}-graphics
}

test_the_real_toolkits_and_libraries() {
	need_samples
	fixtures <<-'EOF'
		os.mkdir("runfiles")
		os.mkdir("repositories")
		for version in listings.versions("cuda/cuda-*-deb-contents.tsv"):
		    packages = listings.deb_trees(version, listings.deb_rows(version))
		    toolkits.write_nested(f"runfiles/{version}.run", version, False, *listings.runfile_trees(version, packages))
		    repackaged.write_local_repository(pathlib.Path(f"repositories/{version}.deb"), version, packages)
		for version in listings.versions("cuda/cuda-*-manifest.tsv"):
		    modern.write_from_manifest(pathlib.Path(f"runfiles/{version}.run"), version, listings.manifest_rows(version))
		for sample in listings.find("cuda/cudnn*.files") + listings.find("cuda/nccl*.files"):
		    listings.write_library_archive(f"runfiles/{sample.stem}.tgz", sample.name)
	EOF
	stand_ins runfiles cuda_{10.1.243_418.87.00,11.8.0_520.61.05}_linux.run
	# One file for each pattern of an XML manifest is not a whole toolkit.
	expect_passes from-runfiles --allow-incomplete runfiles
	expect_offered from-runfiles gpu-stack-{8.0-cudnn5,9.0-samples,10.1-cudnn7,11.8-cudnn8,12.4-nccl2,12.6-dev}" "
	expect_passes from-repositories repositories
	expect_offered from-repositories gpu-stack-{8.0,9.0}-samples
}

run_tests "$@"
