#!/bin/bash
# `gpu-stack build`: what it prints and asks, and that its bytes depend on nothing but its inputs.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/repo.sh
source "$TOP/tests/lib/repo.sh"

readonly TOOLKIT=cuda_8.0.27_linux.run CUDNN=cudnn-8.0-linux-x64-v5.1.tgz
export SOURCE_DATE_EPOCH=1700000000

set_up() {
	"$TOP/tests/fixtures/stand-ins.py" downloads "$TOOLKIT" "$CUDNN"
	# Several pieces, a duplicate and an empty file, so that the threads have something to reorder.
	mkdir -p tool/bin specs
	seq 700000 >tool/bin/tool
	cp tool/bin/tool tool/bin/copy
	: >tool/bin/empty
	tar -czf downloads/tool.tgz tool
	printf '%s\n' 'product: addon' 'match: [bin/tool]' 'facts: {name: tool, version: "1", cuda: "8.0"}' \
		"layout: [{to: /opt/tool/\$path}]" >specs/tool.yaml
	publish published --jobs 1 "$SHARED/downloads"
}

publish() {
	[[ -d $1 ]] || repo_create "$1"
	gpu-stack build --accept-license --specs "$SHARED/specs" --repo "$@"
}

digests() {
	(cd "$1" && find -L . -type f -exec sha256sum {} + | sort -k 2)
}

package() {
	find -L "$1/public/$2" -name "$3"
}

# expect_tool_installs REPOSITORY RELEASE: dpkg and rpm unpack it to the original bytes.
expect_tool_installs() {
	dpkg-deb -x "$(package "$1" deb "*-tool_1-$2_*")" from-deb
	diff -r "$SHARED/tool" from-deb/opt/tool
	rpm --root "$PWD/from-rpm" -i --nodeps --noscripts --nosignature "$(package "$1" rpm "*-tool-1-$2.*")"
	diff -r "$SHARED/tool" from-rpm/opt/tool
}

test_the_same_inputs_give_the_same_bytes_for_any_jobs() {
	publish again --jobs 7 "$SHARED/downloads"
	expect_same "$(digests again/public)" "$(digests "$SHARED/published/public")"
	expect_tool_installs again 1
}

test_running_again_changes_nothing() {
	local before
	before=$(find "$SHARED/published" -type f -printf '%p %i %C@\n' | sort)
	SOURCE_DATE_EPOCH='' expect_status 0 publish "$SHARED/published" "$SHARED/downloads"
	expect_contains "$output" "Nothing changed"
	expect_contains "$output" "apt install gpu-stack-8.0 "
	expect_same "$(find "$SHARED/published" -type f -printf '%p %i %C@\n' | sort)" "$before"
}

test_a_changed_recipe_takes_the_next_release_and_compresses_nothing() {
	cp -a "$SHARED/published" "$SHARED/specs" .
	echo 'summary: ignored by the packages' >>specs/tool.yaml
	printf '%s\n' 'extends: addon' 'each-package: {section: science}' >specs/addon.yaml
	gpu-stack build --repo published --specs specs "$SHARED/downloads"
	expect_equal "$(dpkg-deb -f "$(package published deb '*-tool_1-2_*')" Section)" science
	expect_equal "$(package published deb '*-cudnn5_*-2_*')" ""
	expect_same "$(digests published/store/packs)" "$(digests "$SHARED/published/store/packs")"
}

test_cached_plans_give_what_planning_afresh_gives() {
	"$TOP/tests/fixtures/stand-ins.py" more cudnn-8.0-linux-x64-v6.0.tgz
	cp -a "$SHARED/published" cached
	cp -a "$SHARED/published" afresh
	echo '[damaged' >afresh/store/plans.json
	publish cached more
	publish afresh more
	expect_same "$(digests cached/public)" "$(digests afresh/public)"
	expect_contains "$(dpkg-deb -f "$(package cached deb '*-toolkit_*-2_*')" Depends)" \
		"gpu-stack-8.0-cudnn6-dev | gpu-stack-8.0-cudnn5-dev"
}

test_a_plan_cache_that_is_damaged_but_still_json_is_not_used() {
	"$TOP/tests/fixtures/stand-ins.py" more NVIDIA-Linux-x86_64-375.26.run
	cp -a "$SHARED/published" intact
	cp -a "$SHARED/published" damaged
	sed -i s/cudnn5-dev/cudnn4-dev/g damaged/store/plans.json
	jq -e 'tostring | contains("cudnn4-dev")' damaged/store/plans.json
	publish intact more
	publish damaged more
	expect_same "$(digests damaged/public)" "$(digests intact/public)"
}

test_the_plan_cache_spares_the_listings_of_unchanged_groups() {
	local toolkit
	"$TOP/tests/fixtures/stand-ins.py" more NVIDIA-Linux-x86_64-375.26.run
	toolkit=$(sha256sum <"$SHARED/downloads/$TOOLKIT" | cut -c -64)
	cp -a "$SHARED/published" .
	# The cache goes by a listing's time, so it cannot know that this one is unreadable.
	touch -r "published/store/listings/$toolkit.jsonl" time
	echo unreadable >"published/store/listings/$toolkit.jsonl"
	touch -r time "published/store/listings/$toolkit.jsonl"
	publish published more
	rm published/store/plans.json
	"$TOP/tests/fixtures/stand-ins.py" more NVIDIA-Linux-x86_64-384.59.run
	expect_status 1 publish published more
	expect_contains "$output" "$toolkit.jsonl"
}

test_xz_packages_can_be_made_from_what_was_stored_as_gzip() {
	cp -a "$SHARED/published" "$SHARED/specs" .
	printf '%s\n' 'extends: addon' 'each-package: {section: science}' >specs/addon.yaml
	gpu-stack build --repo published --specs specs --compression xz "$SHARED/downloads"
	expect_equal "$(ar t "$(package published deb '*-tool_1-2_*')" | xargs)" \
		"debian-binary control.tar.gz data.tar.xz"
	expect_equal "$(rpm -qp --nosignature --qf '%{payloadcompressor}' "$(package published rpm '*-tool-1-2.*')")" xz
	expect_tool_installs published 2
}

test_a_damaged_store_never_reaches_a_package() {
	local pack
	cp -a "$SHARED/published" "$SHARED/specs" .
	pack=$(grep -l "$(sha256sum <"$SHARED/tool/bin/tool" | cut -c -64)" published/store/packs/*)
	printf damage | dd of="$pack" bs=1 seek=100000 conv=notrunc status=none
	printf '%s\n' 'extends: addon' 'each-package: {section: science}' >specs/addon.yaml
	expect_status 1 gpu-stack build --repo published --specs specs "$SHARED/downloads"
	expect_contains "$output" "$pack is damaged"
	expect_same "$(digests published/public)" "$(digests "$SHARED/published/public")"
}

test_bad_input_after_good_leaves_the_repository_as_it_was() {
	local before
	cp -a "$SHARED/published" .
	before=$(digests published)
	"$TOP/tests/fixtures/stand-ins.py" . cudnn-8.0-linux-x64-v6.0.tgz
	head -c 5000 "$SHARED/downloads/$TOOLKIT" >cut.run
	expect_status 1 publish published cudnn-8.0-linux-x64-v6.0.tgz cut.run
	expect_contains "$output" "cut.run: "
	expect_same "$(digests published)" "$before"
	expect_status 1 gpu-stack build --repo new cut.run
	[[ ! -e new ]]
}

test_the_licence_is_shown_accepted_once_and_shipped() {
	local licence
	repo_create repo
	expect_status 1 gpu-stack build --repo repo "$SHARED/downloads/$TOOLKIT"
	expect_contains "$output" "The licence of $TOOLKIT"
	expect_contains "$output" "add --accept-license"
	expect_status 1 script -qec "gpu-stack build --repo repo $SHARED/downloads/$TOOLKIT" /dev/null <<<no
	[[ ! -e repo/public && ! -e repo/licences ]]

	expect_status 0 script -qec "gpu-stack build --repo repo $SHARED/downloads/$TOOLKIT" /dev/null <<<yes
	expect_contains "$output" "Do you accept"
	dpkg-deb -x "$(package repo deb '*-runtime_*')" runtime
	licence=$(sha256sum <runtime/usr/share/doc/gpu-stack-8.0-runtime/copyright | cut -c -16)
	cmp runtime/usr/local/cuda-8.0/EULA.txt "repo/licences/$licence.txt"

	"$TOP/tests/fixtures/stand-ins.py" . cuda_8.0.44_linux.run
	expect_status 0 gpu-stack build --repo repo cuda_8.0.44_linux.run
	expect_lacks "$output" "The licence of"
}

test_recipe_mistakes_name_their_file_and_line() {
	local recipe message
	mkdir specs
	while IFS='|' read -r recipe message; do
		printf '%b\n' "$recipe" >specs/mine.yaml
		expect_status 1 gpu-stack inspect --specs specs "$SHARED/downloads/tool.tgz"
		expect_contains "$output" "specs/mine.yaml:$message"
	done <<-'EOF'
		product: addon\nmatches: [a]|2: unknown key 'matches'
		product: adon\nmatch: [a]|1: there is no product 'adon'
		product: addon|1: 'match' is missing
		match: [a]\nmatch: [b]|2: the key 'match' is repeated
		match: [a]\n\tproduct: addon|2: not valid YAML
		layout:\n  - from: a\n   to: b|3: not valid YAML: did not find expected '-' indicator; check the line's indentation
		match: [a]\nlayout:\n  - from: *|3: not valid YAML
		match: [a]\nlayout:\n  - to: {{name}}|3: a key must be text
		match: [a]\nlayout:\n  - mode: rwx|3: mode must be an octal mode
		match: [a]\nextends: nothing|2: there is no recipe 'nothing'
		match: [bin/tool]\nfacts:\n  version: {path: "("}|3: Error while compiling
		match: [bin/tool]\nfacts:\n  a: "{{b}}"\n  b: "{{a}}"|3: the fact 'a' depends on itself
		match: [bin/tool]\nlayout:\n  - to: "{{nmae}}"|3: there is no fact 'nmae'
	EOF
}

test_threads_may_end_while_the_program_exits() {
	local late=(env "LD_PRELOAD=$BUILD/tests/late-threads.so" ASAN_OPTIONS=verify_asan_link_order=0)
	local sound='^[1-9][0-9]* threads end late; libcrypto is in order$'
	repo_create repo
	expect_status 0 "${late[@]}" gpu-stack build --repo repo --accept-license "$SHARED/downloads/$TOOLKIT"
	grep -E "$sound" <<<"$output"
	expect_status 0 "${late[@]}" gpu-stack verify --repo repo
	grep -E "$sound" <<<"$output"
}

run_tests "$@"
