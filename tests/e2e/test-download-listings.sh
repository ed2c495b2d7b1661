#!/bin/bash
# Nothing of a manifest or listing is lost: each item is in one package, or left out by name. The
# tests of NVIDIA's real ones need GPU_STACK_SAMPLES; see tests/lib/samples.sh.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/downloads.sh"

# These stand-ins have every type of manifest line between them.
readonly STAND_IN_DRIVERS=(177.82 180.22 304.137 340.108 367.27 390.157 470.256.02 580.95.05 620.70.06)

# Leaves inspect's report in ./report.
inspect() {
	gpu-stack inspect --json "$@" >report
}

# each_sample PATTERN COMMAND...: runs COMMAND with one more argument for each sample that matches,
# which is the part of its name that * stands for.
each_sample() {
	local parts part
	need_samples
	parts=$(fixtures "$1" <<<'print(*listings.versions(sys.argv[1]))')
	for part in $parts; do
		echo "== ${1/\*/$part}"
		"${@:2}" "$part"
	done
}

# In the check_* functions, SOURCE is the Python module that gives the manifest or listing:
# `listings` for NVIDIA's, and `drivers` or `cuda_manifests` for ours.

# check_driver SOURCE VERSION
check_driver() {
	fixtures "$@" <<-'EOF'
		source, version = sys.argv[1:]
		lines = {"listings": listings.driver_lines, "drivers": drivers.manifest_lines}[source](version)
		pathlib.Path("manifest").write_text("\n".join(lines))
		drivers.write_driver("driver.run", version, drivers.tree_for_manifest(lines))
	EOF
	inspect driver.run
	fixtures <<-'EOF'
		expect_each_once("report", [f".manifest line {number} ({line.split()[2]})"
		                            for number, line in enumerate(open("manifest"), 1) if number > 8])
	EOF
}

test_every_line_of_our_driver_manifests() {
	local version
	for version in "${STAND_IN_DRIVERS[@]}"; do
		check_driver drivers "$version"
	done
}

test_every_line_of_the_real_driver_manifests() {
	each_sample 'driver/*.manifest' check_driver listings
}

test_our_driver_manifests_have_every_type_that_the_recipe_places() {
	fixtures "$TOP/specs/recipes/products/driver-files.yaml" "${STAND_IN_DRIVERS[@]}" <<-'EOF'
		tags = re.findall(r"tag: (\[[^]]*\]|\w+)", pathlib.Path(sys.argv[1]).read_text())
		placed = set(re.findall(r"\b[A-Z][A-Z0-9_]+\b", " ".join(tags)))
		ours = {word for version in sys.argv[2:] for line in drivers.manifest_lines(version)
		        for word in line.split()}
		assert "CUDA_LIB" in placed and placed <= ours, placed - ours
	EOF
}

check_unlisted_files() {
	fixtures "$1" >unlisted <<-'EOF'
		version = sys.argv[1]
		tree = drivers.tree_for_manifest(listings.driver_lines(version))
		unlisted = {name: File(name) for name in listings.read(f"driver/{version}.files").splitlines()
		            if name not in tree}
		drivers.write_driver("driver.run", version, tree | unlisted)
		print(*unlisted, sep="\n")
	EOF
	inspect driver.run
	fixtures <<<'expect_each_once("report", open("unlisted").read().split())'
}

test_real_files_that_a_driver_manifest_does_not_list() {
	each_sample 'driver/*.files' check_unlisted_files
}

# check_runfile SOURCE VERSION
check_runfile() {
	fixtures "$@" >paths <<-'EOF'
		source, version = sys.argv[1:]
		packages = listings.deb_trees(version, sys.modules[source].deb_rows(version))
		tree, samples = listings.runfile_trees(version, packages)
		assert source != "listings" or len(tree) + len(samples) > 7000
		toolkits.write_nested("cuda.run", version, False, tree, samples)
		print(*tree, *below("samples", samples), sep="\n")
	EOF
	inspect cuda.run
	fixtures <<<'expect_each_once("report", open("paths").read().splitlines())'
}

test_every_path_of_our_debs_as_a_runfile() {
	check_runfile cuda_manifests 8.0.61
}

test_every_path_of_the_real_debs_as_a_runfile() {
	each_sample 'cuda/cuda-*-deb-contents.tsv' check_runfile listings
}

# check_local_repository SOURCE VERSION
check_local_repository() {
	fixtures "$@" >paths <<-'EOF'
		source, version = sys.argv[1:]
		packages = listings.deb_trees(version, sys.modules[source].deb_rows(version))
		repackaged.write_local_repository(pathlib.Path("local.deb"), version, packages)
		folder = "var/cuda-repo-{}-{}-local".format(*toolkits.numbers(version))
		for name, tree in packages.items():
		    print(*below(f"{folder}/{name}_{version}-1_amd64.deb", tree), sep="\n")
	EOF
	inspect local.deb
	fixtures <<<'expect_each_once("report", open("paths").read().splitlines())'
}

test_every_path_of_our_debs_as_a_local_repository() {
	check_local_repository cuda_manifests 8.0.61
}

test_every_path_of_the_real_debs_as_a_local_repository() {
	each_sample 'cuda/cuda-*-deb-contents.tsv' check_local_repository listings
}

# Each deb of the real index gets one file in the toolkit's folder, or in /usr/lib for a driver's.
check_repository_index() {
	fixtures "$1" >paths <<-'EOF'
		version = sys.argv[1]
		home = listings.home_of(version)
		names = re.findall("^Package: (.*)", listings.read(f"cuda/cuda-{version}-local-repo.Packages"), re.M)
		packages = {name: {(f"{home}share/" if name.startswith("cuda") else "usr/lib/") + name: File(name)}
		            for name in names}
		print(*(path for tree in packages.values() for path in tree), sep="\n")
		packages["cuda-nvcc"] = below(home[:-1], toolkits.toolkit_tree(version))
		repackaged.write_local_repository(pathlib.Path("local.deb"), version, packages)
	EOF
	inspect local.deb
	fixtures <<-'EOF'
		names = {path.split("/")[-1] for path in open("paths").read().split()}
		wanted = {name for name in names if name.startswith("cuda") and "cross" not in name}
		packaged = names & {path.split("/")[-1] for path in packaged_paths("report")}
		assert wanted and packaged == wanted, packaged ^ wanted
	EOF
}

test_only_the_toolkit_is_taken_from_a_real_local_repository() {
	each_sample 'cuda/cuda-*-local-repo.Packages' check_repository_index
}

# check_xml_manifest SOURCE VERSION
check_xml_manifest() {
	local version=$2 series=${2%.*}
	fixtures "$@" >paths <<-'EOF'
		source, version = sys.argv[1:]
		rows = sys.modules[source].manifest_rows(version)
		builds = modern.write_from_manifest(pathlib.Path("cuda.run"), version, rows)
		print(*below("builds", builds), sep="\n")
	EOF
	inspect cuda.run
	fixtures <<<'expect_each_once("report", open("paths").read().splitlines())'
	# Each pattern matches its file. The reader takes + as an operator, so a name like cu++filt does not.
	jq -e '.downloads[0].containers[0].dropped["not in the manifest"]
		| all(test("^(cuda-installer|manifests/.*|builds/EULA.txt)$|\\+"))' report
	jq -e --arg name "gpu-stack-$series" --arg version "$version" \
		'.groups | any(.name == $name and .version == $version)' report
	jq -e --arg path "/usr/local/cuda-$series/pkgconfig/cublas-${version%%.*}.pc" \
		'[.groups[].packages[].files[]] | index($path)' report
}

test_every_pattern_of_our_xml_manifest() {
	check_xml_manifest cuda_manifests 12.4.1
}

test_every_pattern_of_the_real_xml_manifests() {
	each_sample 'cuda/cuda-*-manifest.tsv' check_xml_manifest listings
}

# check_library_archive LIBRARY REST_OF_NAME
check_library_archive() {
	fixtures "$1$2.files" >paths <<<'print(*listings.write_library_archive("library.tgz", sys.argv[1]), sep="\n")'
	inspect library.tgz
	fixtures <<<'expect_each_once("report", open("paths").read().splitlines())'
}

test_every_member_of_the_real_library_archives() {
	each_sample 'cuda/cudnn*.files' check_library_archive cudnn
	each_sample 'cuda/nccl*.files' check_library_archive nccl
}

# check_version_file NAME VERSION: the file overrules a tree that is otherwise of 7.5.18.
check_version_file() {
	fixtures "$@" <<-'EOF'
		name, version = sys.argv[1:]
		tree = toolkits.toolkit_tree("7.5.18")
		del tree["version.txt"]
		toolkits.write_inner("cuda.run", version, tree | {name: File(listings.read(f"cuda/cuda-{version}-{name}"))})
	EOF
	inspect cuda.run
	jq -e --arg version "$2" '.downloads[0].containers[0].facts.version == $version' report
}

test_the_real_version_files() {
	each_sample 'cuda/cuda-*-version.txt' check_version_file version.txt
	each_sample 'cuda/cuda-*-version.json' check_version_file version.json
}

# check_redistributables PREFIX RELEASE: every archive of the real index is packaged.
check_redistributables() {
	mkdir "$2"
	fixtures "$@" <<-'EOF'
		prefix, release = sys.argv[1:]
		listings.write_redistributables(pathlib.Path(release), f"{prefix}{release}.json")
	EOF
	inspect "$2"
	jq -e --arg name "gpu-stack-${2%.*}" --arg version "$2" \
		'.groups | any(.name == $name and .version == $version)' report
	fixtures "$2" <<-'EOF'
		wanted = {path.name.split("-")[0] + ".txt" for path in pathlib.Path(sys.argv[1]).glob("*.xz")}
		packaged = {path.split("/")[-1] for path in packaged_paths("report")}
		assert len(wanted) > 10 and wanted <= packaged, wanted - packaged
	EOF
}

test_every_toolkit_archive_of_the_real_indexes() {
	local folder
	for folder in cuda redistrib; do
		each_sample "$folder/cuda-redistrib_*.json" check_redistributables "$folder/cuda-redistrib_"
	done
}

test_our_manifests_have_every_type_tag_and_shape_of_the_real_ones() {
	need_samples
	fixtures <<-'EOF'
		import shapes
		missing = []
		for pattern, describe, real, ours in [
		        ("driver/*.manifest", shapes.driver_manifest, listings.driver_lines, drivers.manifest_lines),
		        ("cuda/cuda-*-manifest.tsv", shapes.cuda_manifest, listings.manifest_rows, cuda_manifests.manifest_rows),
		        ("cuda/cuda-*-deb-contents.tsv", shapes.deb_listing, listings.deb_rows, cuda_manifests.deb_rows)]:
		    for version in listings.versions(pattern):
		        missing += shapes.missing(pattern.replace("*", version), describe(real(version)),
		                                  describe(ours(version)))
		sys.exit("\n".join(missing) or 0)
	EOF
}

test_samples_that_are_named_but_absent_are_an_error() {
	local value
	for value in "$PWD/nowhere" "" "$TOP/Makefile"; do
		expect_status 1 env "GPU_STACK_SAMPLES=$value" "$TOP/tests/e2e/test-download-listings.sh" test_the_real_version_files
		expect_contains "$output" "GPU_STACK_SAMPLES is '$value', which is not a folder"
	done
	mkdir empty
	expect_status 1 env GPU_STACK_SAMPLES=empty "$TOP/tests/e2e/test-download-listings.sh" test_the_real_version_files
	expect_contains "$output" "$PWD/empty has no cuda/"
}

# check_gpu_list MEMBER SAMPLE PRESENT ABSENT: the last two are PCI ids.
check_gpu_list() {
	fixtures "$1" "$2" <<-'EOF'
		member, sample = sys.argv[1:]
		version = "535.1" if member.endswith(".json") else "384.59"
		tree = drivers.driver_tree(version) | {member: File(listings.folder() / "driver" / sample)}
		drivers.write_driver("driver.run", version, tree)
	EOF
	inspect driver.run
	jq -e --arg present "$3" --arg absent "$4" '.downloads[0].containers[0].facts.gpus | split(" ")
		| length > 100 and index($present) != null and index($absent) == null' report
}

test_the_real_lists_of_gpus() {
	need_samples
	check_gpu_list html/supportedchips.html 304.137-supportedchips.html 05e7 0301
	check_gpu_list README.txt 384.59-README-appendix-A.txt 102d 05e7
	check_gpu_list supported-gpus/supported-gpus.json 535.261.03-supported-gpus.json 2330 102d
	check_gpu_list supported-gpus/supported-gpus.json 2025-01-supported-gpus.json 2330 102d
}

test_a_drivers_own_list_of_gpus() {
	fixtures <<-'EOF'
		def appendix(row, current, legacy):
		    return File("Device PCI ID\n" + "".join(row.format(*gpu) for gpu in current)
		                + "Below are the legacy GPUs\n" + row.format(*legacy))
		html = appendix("<tr>\n<td>{}</td>\n<td>{}</td>\n<td>-</td>\n</tr>\n",
		                [("GeForce 6800 Ultra", "0x0040"), ("Tesla C1060", "0x05E7 0x10DE 0x0595")],
		                ("GeForce FX 5800 Ultra", "0x0301"))
		text = appendix("    {:38}{:19}H\n",
		                [("Tesla K80", "102D"), ("GeForce GTX 1080", "1B80 17AA 3978")],
		                ("Tesla C1060", "05E7"))
		for version, files in [("304.137", {"html/supportedchips.html": html}),
		                       ("384.59", {"README.txt": text})]:
		    drivers.write_driver(version, version, drivers.driver_tree(version) | files)
		drivers.write_driver("535.1", "535.1")
	EOF
	inspect 304.137 384.59 535.1
	jq -r '.downloads[].containers[0].facts.gpus' report >gpus
	mapfile -t gpus <gpus
	# A GeForce 6800 Ultra and a Tesla C1060, but no longer a GeForce FX 5800 Ultra.
	[[ ${gpus[0]} == 0040*05e7* && ${gpus[0]} != *0301* ]] || fail "${gpus[0]}"
	# A Tesla K80 and a GTX 1080; not the C1060, nor the vendor of some board.
	[[ ${gpus[1]} == *102d*1b80* && ${gpus[1]} != *05e7* && ${gpus[1]} != *17aa* ]] || fail "${gpus[1]}"
	expect_equal "${gpus[2]}" "17c2 1b80 1db4 1eb8 20b0 2330"
}

run_tests "$@"
