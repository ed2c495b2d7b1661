# shellcheck shell=bash
# The first release of gpu-stack, built from the git history. Source it after harness.sh.

readonly FIRST_RELEASE=4d265a6dddadcd2a1f565988fb6ace4ab23daafd

build_commit() {
	git -C "$TOP" archive "$1" | tar -x
	env -u MAKEFLAGS -u SANITIZE -u BUILD make -s -j "$(nproc)" CFLAGS=-O0 CXXFLAGS=-O0 WARNINGS=
}

# need_first_release: sets $RELEASE to its built source tree, or skips the test.
need_first_release() {
	git -C "$TOP" cat-file -e "$FIRST_RELEASE" ||
		skip "this copy of the source lacks the commit $FIRST_RELEASE"
	RELEASE=$(cached "commit-$FIRST_RELEASE" build_commit "$FIRST_RELEASE")
}

# with_first_release COMMAND...: runs COMMAND with that release's gpu-stack first on the PATH.
with_first_release() {
	PATH=$RELEASE/build:$PATH "$@"
}
