# shellcheck shell=bash
# An earlier release of gpu-stack, built from this repository's history. Source it after harness.sh.

# The release that fixed version 1 of the stored formats and of the recipe language.
readonly FORMAT_1=4d265a6dddadcd2a1f565988fb6ace4ab23daafd

build_commit() {
	git -C "$TOP" archive "$1" | tar -x
	env -u MAKEFLAGS -u SANITIZE -u BUILD make -s -j "$(nproc)" CFLAGS=-O0 CXXFLAGS=-O0 WARNINGS=
}

# Prints the folder that holds that release's source and its build/, or skips the test.
built_release() {
	git -C "$TOP" cat-file -e "$FORMAT_1" || skip "this copy of the source lacks the commit $FORMAT_1"
	cached "commit-$FORMAT_1" build_commit "$FORMAT_1"
}

# with_release COMMAND...: runs COMMAND with that release's programs first on the PATH.
with_release() {
	local release
	release=$(built_release)
	PATH=$release/build:$PATH "$@"
}
