#!/bin/bash
# A libzypp commit plugin. It cannot refuse a transaction, but after one of ours it renews the
# driver's locks and imports the repository's keys, which no package script may do.
# {{> scripts/parts/timeout.sh}}

# run_within SECONDS COMMAND...: libzypp waits only 30 seconds for an answer, so the steps share those.
run_within() (
	((time_limit <= $1)) || time_limit=$1
	with_timeout "${@:2}"
)

ours=
while IFS= read -r -d '' frame; do
	case $frame in
	COMMITBEGIN*'"gpu-stack-'*) ours=yes ;;
	COMMITEND*)
		if [[ $ours ]]; then
			run_within 18 /usr/bin/gpu-doctor driver --refresh
			[[ ! -e /etc/pki/rpm-gpg/RPM-GPG-KEY-gpu-stack ]] ||
				run_within 6 rpm --import /etc/pki/rpm-gpg/RPM-GPG-KEY-gpu-stack
		fi </dev/null >&2
		;;
	esac
	printf 'ACK\n\n\0'
	[[ $frame != _DISCONNECT* ]] || break
done
