#!/bin/sh
# Offers CUDA {{series}} as /usr/local/cuda, and its libraries to the loader. The newest series wins
# unless one was chosen.
set -eu
# {{> scripts/parts/default-cuda.sh}}

if { [ -e /usr/local/cuda ] || [ -L /usr/local/cuda ]; } &&
	[ "$(readlink /usr/local/cuda)" != /etc/alternatives/cuda ]; then
	echo "gpu-stack: /usr/local/cuda was not made by a package, so it is left alone." \
		"To let gpu-stack manage it, move it away and run $0" >&2
else
	offer_toolkit '{{home}}' '{{priority}}' '{{support}}'
	rank_toolkits
fi
with_timeout /sbin/ldconfig || [ $? -eq 124 ]
