#!/bin/bash
# A sample of tests/real/test-repo-model.sh, from a seed with which every kind of event occurs.
STEPS=${STEPS:-200} SEED=${SEED:-9}
# shellcheck source=tests/lib/channel-model.sh
source "$(dirname "$0")/../lib/channel-model.sh"

run_tests "$@"
