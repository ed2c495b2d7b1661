#!/bin/bash
# A sample of tests/real/test-repo-crashes.sh.
KILLS=2 FULL_DISKS=2 FULL_DISK_JOBS=(rollback)
# shellcheck source=tests/lib/crashes.sh
source "$(dirname "$0")/../lib/crashes.sh"

run_tests "$@"
