#!/bin/bash
# The present code takes over what the first release of format 2 made.
RELEASE_FORMAT=2 exec "$(dirname "$0")/../e2e/test-earlier-releases.sh" "$@"
