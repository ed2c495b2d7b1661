#!/bin/bash
# A JSON hook of apt 1.6 and later, and of 1.2.35. When an install fails over a package which the
# pins bar, apt says only that there is no candidate; this adds why, and what to do.
# {{> scripts/parts/timeout.sh}}
socket=${APT_HOOK_SOCKET:?}
# The shell reads no further than apt's greeting, which is a line and an empty one.
with_timeout sh -c 'read -r _ && read -r _' <&"$socket" || exit 0
printf '{"jsonrpc":"2.0","id":0,"result":{"version":"0.1"}}\n\n' >&"$socket"
asked=$(with_timeout sed -n \
	'/hooks\.install\.fail/s/.*"search-terms":\[\([^]]*\)\].*/\1/p; /hooks\.bye/q' <&"$socket")
IFS=, read -r -a names <<<"${asked//\"/}"
for name in "${names[@]}"; do
	[[ $name == gpu-stack-* || $name == gpu-doctor* ]] || continue
	offered=$(with_timeout --quiet env LC_ALL=C apt-cache show "${name%%[=/]*}" 2>/dev/null |
		sed -n 's/^Architecture: //p' | sort -u | paste -s -d ' ')
	[[ $offered && $offered != *'{{deb_architecture}}'* && $offered != *all* ]] || continue
	echo "gpu-stack: $name is for $offered, and this machine is {{deb_architecture}}, so it is barred."
	exit 0
done
if [[ $asked =~ \"gpu-stack-[0-9.]+[\"=] ]] &&
	policy=$(with_timeout --quiet sh -c \
		'apt-cache pkgnames gpu-stack-driver- | LC_ALL=C xargs apt-cache policy') &&
	[[ $policy != *'Candidate: '[0-9]* ]]; then
	echo "gpu-stack: the repository has no driver that was chosen for this machine. To choose again:"
	echo "  sudo gpu-doctor driver"
fi
[[ $asked == *gpu-stack-driver-* ]] || exit 0
# gpu-doctor's own moves name each package as NAME=VERSION-*, which no pin stops.
[[ $asked != *'-*"'* ]] || exit 0
# Once the held release has left the repository, a package is barred by its version and not by its name.
for name in "${names[@]}"; do
	[[ $name == gpu-stack-driver-* ]] || continue
	newest=$(with_timeout --quiet env LC_ALL=C apt-cache policy "$name" |
		sed -En '/Candidate: .none/,$ s/^ +([0-9][^ ]*) .*/\1/p' | head -n 1)
	[[ ! $newest ]] || names+=("$name=$newest")
done
with_timeout /usr/bin/gpu-doctor guard --explain -- "${names[@]}" 2>&1
