#!/bin/bash
# The first release's manual still holds: that release's own test-manual.sh runs the commands of its
# pages, with the present programs and specs. $MANUAL_TESTS may name some of that file's tests.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/real.sh
source "$TOP/tests/lib/real.sh"
# shellcheck source=../lib/release.sh
source "$TOP/tests/lib/release.sh"

set_up() {
	need_release
	# Both releases share the cache, so the present one fills it.
	root_create dnf
	real_cuda13_folder

	git -C "$TOP" archive "$RELEASE_COMMIT" README.md docs tests | tar -x
	ln -s "$TOP"/{build,specs} .
	# This one test is not run. It builds and installs the deb, as test-shipping.sh does.
	sed -i 's/^test_first_repository_install/unused/' tests/real/test-manual.sh
}

test_the_commands_of_the_first_manual_work() {
	local tests
	read -ra tests <<<"${MANUAL_TESTS:-}"
	BUILD=$BUILD "$SHARED/tests/real/test-manual.sh" "${tests[@]}" | tee log
	grep -q '^ok' log
	expect_no_match -F '# SKIP' log
}

run_tests "$@"
