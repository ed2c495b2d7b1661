#!/bin/bash
# The shape of the source tree.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"

# Each layer may include itself and those before it. gpu-doctor includes only itself.
test_includes_run_one_way() {
	local wrong
	wrong=$(cd "$TOP" && grep -rHoE '^#include "(builder|repo)/[^"]*' builder repo | awk -F ':#include "' '
		function layer(path, i) {
			for (i = count; i > 0; i--)
				if (index(path, layers[i] "/") == 1)
					return i
		}
		BEGIN {
			count = split("builder/base builder/sign builder/input builder/store builder/model " \
				"builder/recipe builder/scan builder/plan builder/package repo repo/cli builder/doctor", layers, " ")
		}
		!layer($1) || layer($2) > layer($1) || (layer($1) == count && layer($2) != count)')
	expect_equal "$wrong" ""
}

test_gpu_doctor_needs_only_libc() {
	expect_equal "$(objdump -p "$TOP/build/gpu-doctor" | awk '$1 == "NEEDED" { print $2 }' | sort | xargs)" \
		"libc.so.6 libdl.so.2 libm.so.6"
}

test_every_file_states_the_same_version() {
	local version
	version=$(gpu-stack --version | cut -d ' ' -f 2)
	expect_equal "$(gpu-doctor --version)" "gpu-doctor $version"
	expect_equal "$(dpkg-parsechangelog -l "$TOP/debian/changelog" -S Version)" "$version"
	expect_equal "$(rpmspec -q --srpm --qf '%{version}' "$TOP/specs/gpu-stack.spec")" "$version"
}

run_tests "$@"
