#!/bin/bash
# Fifty random walks of 100 commands each.
STEPS=${STEPS:-5000} SEED=${SEED:-101}
# shellcheck source=tests/lib/channel-model.sh
source "$(dirname "$0")/../lib/channel-model.sh"

run_tests "$@"
