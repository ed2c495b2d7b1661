#!/bin/bash
# The shape of the source tree.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"

# Each folder may use itself and those before it in its program's list.
readonly STACK_LAYERS=(
	builder/{architecture,base,sign,input,store,model,recipe,scan,plan,package}
	builder/doctor/{base,compat}
	repo/{core,index,check,audit,publish,advisories,repair,transfer,sync,serve,fleet,cli}
)
readonly DOCTOR_LAYERS=(builder/architecture builder/doctor/{base,kernels,compat,facts,rules,report,pkgmgr,move,migrate,gputest,cli})

dependencies() {
	(cd "$TOP" && tests/helpers/layout/dependencies.py "$BUILD/obj" "$1")
}

# Reads "USER USED" lines, and prints those that go against the layers or name a folder outside them.
against_the_layers() {
	awk -v stack="${STACK_LAYERS[*]}" -v doctor="${DOCTOR_LAYERS[*]}" '
		function layer(path, list,    folders, i) {
			for (i = split(list, folders, " "); i > 0; i--)
				if (index(path, folders[i] "/") == 1)
					return i
		}
		{ list = $1 ~ /^builder\/doctor\// ? doctor : stack }
		!layer($2, list) || layer($2, list) > layer($1, list)'
}

test_each_folder_uses_only_those_before_it() {
	local wrong
	dependencies edges >graph
	grep -qxF "repo/cli/main.c repo/cli/commands.c" graph
	wrong=$(against_the_layers <graph)
	expect_equal "$wrong" ""
}

test_a_dependency_against_the_layers_is_noticed() {
	printf '%s\n' "builder/base/a.c builder/sign/b.h" "repo/core/a.c repo/publish/b.c" \
		"builder/doctor/facts/a.c builder/doctor/rules/b.h" "builder/doctor/cli/a.c builder/base/b.h" \
		"repo/fleet/a.c builder/doctor/rules/b.h" "repo/new/a.c builder/base/b.h" >wrong
	against_the_layers <wrong >noticed
	diff wrong noticed
}

# A container may hold containers, and a fact's definition may use other facts.
test_the_only_circles_are_real_recursion() {
	dependencies circles >found
	diff - found <<-EOF
		$(echo builder/input/{deb-rpm,runfile,walk}.c)
		$(echo builder/recipe/{facts,scope,template}.c)
	EOF
}

test_private_headers_stay_in_their_folders() {
	local wrong
	dependencies edges >graph
	grep -e '-private\.h$' graph >private
	wrong=$(awk '{ user = $1; used = $2; sub(/[^\/]*$/, "", user); sub(/[^\/]*$/, "", used) }
		user != used' private)
	expect_equal "$wrong" ""
}

# Messages and comments may name an architecture, but a name that the code uses comes from the table.
test_only_the_table_spells_an_architecture() {
	cd "$TOP" || return
	grep -qE '"(x86_64|arm64)"' builder/architecture/architecture.c
	expect_no_match -rnE --include='*.[ch]' --include='*.cc' --exclude-dir=architecture \
		'EM_(X86_64|AARCH64)|"[^" :|]*(x86[_-]64|amd64|aarch64|arm64|sbsa)[^" ]*"' builder repo
}

test_every_module_starts_by_saying_what_it_is_for() {
	local file start
	cd "$TOP" || return
	for file in $(find builder repo -name "*.[ch]" -o -name "*.cc" | nonempty); do
		read -r -N 2 start <"$file"
		[[ $file != *.h && -e ${file%.*}.h || $start == '/*' ]] ||
			fail "$file does not start with a comment"
	done
}

# Only the functions that set an error, and always return false, may have their result ignored.
test_ignoring_an_error_does_not_compile() {
	/usr/bin/python3 - "$TOP" <<-'EOF'
		import pathlib, re, sys
		declaration = re.compile(r"^(?!typedef|void )\w[\w\s*]*?(\w+)\([^;{}]*GError \*\*error\)\s*;", re.M)
		found = [match for top in ("builder", "repo") for path in pathlib.Path(sys.argv[1], top).rglob("*.h")
		         for match in declaration.finditer(path.read_text()) if "_fail" not in match[1]]
		unmarked = [match[1] for match in found if "GS_MUST_CHECK" not in match[0]]
		assert found and not unmarked, f"these lack GS_MUST_CHECK: {unmarked}"
	EOF
	printf '%s\n' '#include "builder/base/file.h"' 'void f(void) { gs_path_remove("x", NULL); }' >ignores.c
	read -ra flags < <(pkg-config --cflags glib-2.0)
	expect_status 1 cc -Werror -I "$TOP" "${flags[@]}" -c ignores.c
	expect_contains "$output" unused-result
}

test_the_input_layer_names_no_product() {
	expect_status 1 grep -rniE 'cuda|cudnn|nccl|tensorrt' "$TOP/builder/input"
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
