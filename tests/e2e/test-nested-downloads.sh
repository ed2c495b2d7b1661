#!/bin/bash
# specs/nested-downloads.tsv decides which files inside a download are opened, and a lab can edit it.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/downloads.sh"

readonly CUDNN=cudnn-8.0-linux-x64-v5.1.tgz CUDA=cuda-linux64-rel-8.0.61-1.run
readonly TABLE=lab/nested-downloads.tsv

set_up() {
	stand_ins . "$CUDNN" "$CUDA"
}

# Gives the lab a copy of the built-in table with one more row, whose cells are the arguments.
add_row() {
	local IFS=$'\t'
	mkdir -p lab
	cp "$TOP/specs/nested-downloads.tsv" "$TABLE"
	echo "$*" >>"$TABLE"
}

# Writes FILE, a deb called NAME that holds cuDNN's debs in FOLDER.
write_local_repository() {
	local file=$1 name=$2 folder=$3
	mkdir -p "$name/DEBIAN" "$name/$folder"
	stand_ins "$name/$folder" libcudnn7{,-dev}_7.6.5.32-1+cuda10.2_amd64.deb
	printf '%s\n' "Package: $name" "Version: 1" "Architecture: amd64" "Maintainer: lab" \
		"Description: packages" >"$name/DEBIAN/control"
	dpkg-deb --root-owner-group --build "$name" "$file" >/dev/null
}

test_a_lab_adds_the_name_of_an_archive() {
	cp "$SHARED/$CUDNN" our-dnn.tgz
	tar -cf bundle.tar our-dnn.tgz -C "$SHARED" "$CUDA"
	expect_status 0 gpu-stack inspect bundle.tar
	expect_lacks "$output" gpu-stack-8.0-cudnn5
	add_row archive '^our-[^/]*$'
	expect_status 0 gpu-stack inspect --specs lab bundle.tar
	expect_contains "$output" gpu-stack-8.0-cudnn5
	build_into repo --specs lab bundle.tar
	expect_status 0 published repo deb gpu-stack-8.0-cudnn5-dev
	expect_contains "$output" gpu-stack-8.0-cudnn5-dev_5.1.5
}

test_a_lab_adds_the_label_of_a_local_repository() {
	write_local_repository ours.deb our-repo var/our-repo
	expect_status 1 gpu-stack inspect ours.deb
	add_row separate-packages '^our-repo '
	expect_status 0 gpu-stack inspect --specs lab ours.deb
	expect_contains "$output" gpu-stack-10.2-cudnn7-dev
}

test_a_lab_adds_the_folder_of_a_local_repository() {
	write_local_repository ours.deb cudnn-ours srv/debs
	expect_status 1 gpu-stack inspect ours.deb
	add_row package '^srv/'
	expect_status 0 gpu-stack inspect --specs lab ours.deb
	expect_contains "$output" gpu-stack-10.2-cudnn7-dev
}

# Expects the lab's table to be refused at LINE, with TEXT in the message.
expect_mistake() {
	local line=$1 text=$2
	expect_status 1 gpu-stack inspect --specs lab "$SHARED/$CUDNN"
	expect_contains "$output" "$TABLE:$line: "
	expect_contains "$output" "$text"
}

test_a_mistake_names_its_file_and_line() {
	local last
	last=$(($(wc -l <"$TOP/specs/nested-downloads.tsv") + 1))
	add_row archiv '^our-'
	expect_mistake "$last" "the kind 'archiv' is unknown"
	add_row archive '^(our-'
	expect_mistake "$last" '^(our-'
	add_row 'archive ^our-'
	expect_mistake "$last" "expected a kind, a tab and a pattern"
	printf '# Ours.\n\nkind\tregex\n' >"$TABLE"
	expect_mistake 3 "no column 'pattern'"
	: >"$TABLE"
	expect_mistake 1 "expected a header row"
}

run_tests "$@"
