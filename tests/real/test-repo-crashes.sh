#!/bin/bash
# kill -9 at 200 points and a full disk at 20.
KILLS=50 FULL_DISKS=5 FULL_DISK_JOBS=(build rollback prune mirror)
# shellcheck source=tests/lib/crashes.sh
source "$(dirname "$0")/../lib/crashes.sh"

run_tests "$@"
