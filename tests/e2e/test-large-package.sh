#!/bin/bash
# A package that is most of a build, whose rpm is read on a second thread if there is a spare job.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/downloads.sh"

set_up() {
	stand_ins toolkit cuda_8.0.27_linux.run
	mkdir -p specs tool/share/tool
	cat >specs/tool.yaml <<-'END'
		product: addon
		match: [share/tool/data]
		facts: {name: tool, version: "1.0", cuda: "8.0"}
		layout: [{from: "**", to: "/opt/tool/$1"}]
	END
	head -c 24M /dev/urandom >tool/share/tool/data
	tar -C tool -cf tool.tar share
}

build_tool() {
	SOURCE_DATE_EPOCH=1700000000 build_into "$1" --specs "$SHARED/specs" "${@:2}" \
		"$SHARED/toolkit" "$SHARED/tool.tar"
}

test_any_number_of_jobs_gives_the_same_bytes() {
	build_tool one --jobs 1
	build_tool four --jobs 4
	expect_same "$(tree_state four/public)" "$(tree_state one/public)"
	rpmkeys --dbpath "$PWD/db" --import four/public/gpu-stack.asc
	expect_status 0 rpmkeys --dbpath "$PWD/db" -D '_pkgverify_level all' -K \
		"$(published four rpm gpu-stack-8.0-tool)"
}

test_damage_in_the_store_stops_it() {
	local pack
	build_tool repo
	pack=$(find repo/store/packs -size +20M | nonempty)
	flip_bit "$pack" $((12 << 20))
	cp -r "$SHARED/specs" .
	sed -i s,/opt/tool,/opt/other, specs/tool.yaml
	expect_untouched repo/public "$pack is damaged" \
		gpu-stack build --repo repo --jobs 4 --specs specs "$SHARED/tool.tar"
	expect_equal "$(find repo -name .staging)" ""
}

run_tests "$@"
