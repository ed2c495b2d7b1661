#!/bin/bash
# Runs tests as run.sh does. For root, their scratch folders are on a tmpfs of their own: the quick
# tests write little, but sync it thousands of times.
set -euo pipefail
run=$(dirname "$0")/run.sh
((EUID == 0)) || exec "$run" "$@"

# A short name leaves room for sockets' paths.
scratch=$(mktemp -d -t XXXX)
trap 'rmdir "$scratch"' EXIT
# shellcheck disable=SC2016
TMPDIR=$scratch unshare --mount sh -ec 'mount -t tmpfs tests "$TMPDIR"; exec "$@"' sh "$run" "$@"
