# shellcheck shell=bash disable=SC2119,SC2154
# Helpers for the tests of incomplete downloads and release candidates. Source it after downloads.sh.

# expect_waiting "GROUP VERSION" FILE PARTS: $output has a note on the group, with the other two.
expect_waiting() {
	local note
	note=$(grep -F "$1 is incomplete: " <<<"$output") || fail "$1 does not wait" "$output"
	expect_contains "$note" "$2"
	expect_contains "$note" "with its $3"
}

# expect_versions REPO PACKAGE VERSIONS: stable offers exactly these, each with its release.
expect_versions() {
	local offered
	offered=$(repo_packages "$1" | awk -v name="$2" '$1 == name { print $2 }' | xargs)
	expect_equal "$offered" "$3"
}

# expect_newest REPO PACKAGE -RELEASE final|candidate: for write_candidates_and_finals.
expect_newest() {
	local deb
	deb=$(gpu-stack list --repo "$1" --json | jq -r --arg name "$2" '[.packages[] | select(.name == $name)][-1].deb.path')
	expect_contains "$deb" "$3_amd64.deb"
	dpkg-deb --fsys-tarfile "$1/public/$deb" >payload.tar
	grep -qa "this is the $4" payload.tar || fail "$deb is not the $4"
}

# write_lab_recipe [CUDA]: specs/ takes tool-VERSION.tgz as an add-on.
write_lab_recipe() {
	mkdir specs
	cat >specs/tool.yaml <<-EOF
		product: addon
		match: [bin/tool]
		facts: {name: tool, version: {name: 'tool-(.*)\.tgz'}, cuda: "${1:-12}"}
		layout: [{from: "**", to: /opt/tool/\$1}]
	EOF
}

# Fills candidate/ and final/ with a toolkit, a cuDNN, a driver and a lab's tool. A library of each
# says which it is, and each candidate has the more files.
write_candidates_and_finals() {
	write_lab_recipe 6.5
	fixtures <<-'EOF'
		for kind, mark in ("candidate", "rc"), ("final", ""):
		    os.mkdir(kind)
		    note = f"this is the {kind}"
		    extra = {"doc/known-issues.txt": File("Some.\n")} if mark else {}
		    tree = toolkits.toolkit_tree("6.5.14") | binaries.chain("lib64", "cufft", "6.5", "6.5.14", note=note)
		    toolkits.write_nested(pathlib.Path(kind, f"cuda_6.5.14_{mark and 'rc_'}linux.run"), "6.5.14",
		                          False, tree | extra)
		    tree = {"cudnn.h": File("/* cuDNN 2 */\n")} | binaries.chain(
		        "lib", "cudnn", "6.5", "6.5.41" if mark else "6.5.48", note=note)
		    # Renamed, it has only its top folder to tell by.
		    write_tar(f"{kind}/cudnn.tgz", below(f"cudnn-6.5-linux-x64-v2{mark and '-rc2'}", extra | {
		        path.split("/")[-1]: member for path, member in tree.items()}))
		    tree = drivers.driver_tree("340.29") | {"libcuda.so.340.29": binaries.library("libcuda.so.1", note=note)}
		    drivers.write_driver(f"{kind}/NVIDIA-Linux-x86_64-340.29{mark and '-beta'}.run", "340.29", tree)
		    write_tar(f"{kind}/tool-1.0{mark and 'rc3'}.tgz", {"bin/tool": File(note)})
	EOF
}
