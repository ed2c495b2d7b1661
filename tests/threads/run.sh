#!/bin/bash
# Runs the tests below with the gpu-stack in $BUILD. Any report of ThreadSanitizer fails the run, even
# one from a server, or from a command that was meant to fail.
set -euo pipefail
cd "$(dirname "$0")/../e2e"

reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT
export TSAN_OPTIONS="log_path=$reports/report atexit_sleep_ms=0"
# GLib's own allocator hands memory between threads where the sanitizer does not see it.
export G_SLICE=always-malloc

status=0
xargs -L 1 -P "$(nproc)" bash <<-'TESTS' || status=1
	test-jobs.sh
	test-sync.sh test_with_nothing_new_nothing_changes
	test-as-is.sh test_bytes_are_kept_and_needs_are_listed
	test-build.sh test_xz_packages_can_be_made_from_what_was_stored_as_gzip
	test-repo-serve.sh test_a_crowd_is_served_and_idlers_cannot_starve_it
	test-repo-copies.sh test_dropped_connections_are_resumed
TESTS
for report in "$reports"/*; do
	[[ -e $report ]] || continue
	cat "$report"
	status=1
done
exit "$status"
