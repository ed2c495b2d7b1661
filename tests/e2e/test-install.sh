#!/bin/bash
# `make install`, `make uninstall`, and the check of the build dependencies.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/repo.sh
source "$TOP/tests/lib/repo.sh"
# shellcheck source=../lib/release.sh
source "$TOP/tests/lib/release.sh"

readonly STAGE='a stage'
readonly MANUAL=$STAGE/opt/gpu/share/doc/gpu-stack

# run_make FOLDER ARGUMENT...
run_make() {
	env -u MAKEFLAGS -u SANITIZE -u BUILD make -s -C "$@" DESTDIR="$PWD/$STAGE" PREFIX=/opt/gpu
}

# Other tests are running these programs, so nothing is built again.
install_here() {
	run_make "$TOP" --assume-old={all,man} install
}

# ./source has never been built.
copy_source() {
	mkdir source
	tar -C "$TOP" -c Makefile LICENSE builder docs repo specs tests | tar -C source -x
}

staged_files() {
	find "$STAGE" ! -type d -printf '%P\n' | sort
}

dependencies() {
	grep -v '^#' "$TOP/builder/dependencies.tsv"
}

test_uninstall_removes_only_what_was_installed() {
	local others
	mkdir -p "$MANUAL/specs/recipes" "$STAGE"/opt/gpu/{bin,repo/keys,lib/systemd/system}
	touch a "$MANUAL"/{notes.md,specs/recipes/lab.yaml} \
		"$STAGE"/opt/gpu/{bin/gpu-stack-lab,repo/keys/secret.asc,lib/systemd/system/gpu-stack-lab.timer}
	others=$(staged_files)
	install_here
	expect_same "$("$STAGE/opt/gpu/bin/gpu-stack" --version)" "$(gpu-stack --version)"

	echo "== it needs no build, compiler or library, and may be repeated"
	copy_source
	for _ in 1 2; do
		expect_status 0 run_make source uninstall CC=missing-cc CROSS_CC=missing-cc PKG_CONFIG_LIBDIR=/nonexistent
		expect_equal "$output" ""
		expect_same "$(staged_files)" "$others"
	done
	test ! -e source/build
	test -e a
}

install_the_first_manual() {
	need_release
	mkdir -p "$MANUAL"
	git -C "$TOP" archive "$RELEASE_COMMIT" README.md docs specs ':!docs/man' | tar -xC "$MANUAL"
}

test_nothing_stays_of_an_earlier_manual() {
	local present
	install_here
	present=$(staged_files)
	install_the_first_manual
	install_here
	expect_same "$(staged_files)" "$present"

	install_the_first_manual
	run_make "$TOP" uninstall
	expect_equal "$(staged_files)" ""
	test ! -e "$MANUAL"
}

test_the_build_names_each_dependency_that_is_missing_or_too_old() {
	copy_source
	mkdir modules
	printf '%s\n' 'Name: liblzma' 'Description: old' 'Version: 5.2.5' >modules/liblzma.pc
	printf '%s\n' 'Name: libzstd' 'Description: new' 'Version: 1.10.0' >modules/libzstd.pc
	PKG_CONFIG_LIBDIR=$PWD/modules expect_status 2 run_make source CLANG=missing-clang
	expect_contains "$output" "needs liblzma 5.4 or later (on Debian, liblzma-dev), and found 5.2.5." \
		"(on Debian, libglib2.0-dev), and found none." "(on Debian, clang), and found none."
	expect_lacks "$output" libzstd "needs gcc" "needs make" "needs lowdown"
	test ! -e source/build
}

test_the_packages_ask_for_the_same_minimum_versions() {
	expect_same "$(sed -nE 's/.* ([^ ]+) \(>= ([0-9]+:)?(.*)\).*/\1 \3/p' "$TOP/debian/control" | sort)" \
		"$(dependencies | awk '{ print $4, $3 }' | sort)"
	expect_same "$(rpmspec -q --buildrequires "$TOP/specs/gpu-stack.spec" | grep '>=' | sort)" \
		"$(dependencies | awk '{ print $1 == "library" ? "pkgconfig(" $2 ")" : $2, ">=", $3 }' | sort)"
}

run_tests "$@"
