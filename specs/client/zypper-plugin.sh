#!/bin/bash
# A libzypp commit plugin. It cannot refuse a transaction, but after one of ours it confirms a new
# driver, renews the driver's locks and imports the repository's keys, which no package script may do.
# {{> scripts/parts/timeout.sh}}

# run_within SECONDS COMMAND...: libzypp waits only 30 seconds for an answer, so the steps share those.
run_within() (
	((time_limit <= $1)) || time_limit=$1
	with_timeout "${@:2}"
)

# This renews the locks too. Going back can take longer than libzypp waits, and then goes on alone.
confirm_driver() {
	with_move_timeout /usr/bin/gpu-doctor guard --confirm &
	timeout 20 tail --sleep-interval=0.1 --pid=$! -f /dev/null
}

end_commit() {
	rm -f "$committing"
	if [[ -e /var/lib/gpu-stack/move/journal ]]; then
		confirm_driver
	else
		run_within 18 /usr/bin/gpu-doctor driver --refresh
	fi
	[[ ! -e /etc/pki/rpm-gpg/RPM-GPG-KEY-gpu-stack ]] ||
		run_within 6 rpm --import /etc/pki/rpm-gpg/RPM-GPG-KEY-gpu-stack
}

# This tells the driver's packages that a new driver will be confirmed.
committing=/run/gpu-stack-committing
ours=
while IFS= read -r -d '' frame; do
	case $frame in
	COMMITBEGIN*'"gpu-stack-'*)
		ours=yes
		echo $$ >"$committing"
		;;
	# A commit that is aborted has no end of its own.
	COMMITEND* | PLUGINEND*)
		[[ ! $ours ]] || end_commit </dev/null >&2
		ours=
		;;
	esac
	printf 'ACK\n\n\0'
	[[ $frame != _DISCONNECT* ]] || break
done
