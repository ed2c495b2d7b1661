# shellcheck shell=bash disable=SC2016,SC2154
# Fake hosts with runfile installs in ./host, and ways to interrupt their migration. Source it after doctor.sh.

make_toolkit_host() {
	make_host host ubuntu 16.04 4.4.0-31-generic "$GTX_750_TI"
	host_runfile_toolkit host 6.5.14
	host_file host /etc/profile.d/cuda.sh 'export PATH=/usr/local/cuda-6.5/bin:$PATH'
}

make_old_host() {
	make_host host ubuntu 16.04 4.4.0-31-generic "$GTX_750_TI"
	host_runfile_driver host 340.29
	host_runfile_toolkit host 6.5.14
	host_catalog host "driver 367.27 proprietary"
}

# One of each kind of thing that a migration moves or edits.
make_full_host() {
	make_old_host
	host_module host 4.4.0-31-generic 340.29
	host_file host /usr/src/nvidia-340.29/nv.c "a source"
	printf '1: /usr/src/nvidia-340.29/nv.c\n0\n' >>host/var/lib/nvidia/log
	host_cudnn host /usr/local/lib 5.1.5
	host_file host "/usr/local/cuda-6.5/samples/my work.cu" "my own work"
	host_file host /etc/ld.so.conf /usr/local/cuda-6.5/lib64 /opt/lib
	host_file host /etc/profile.d/cuda.sh 'export PATH=/usr/local/cuda-6.5/bin:$PATH'
	host_file host /home/lab/.bashrc 'export CUDA_HOME=/usr/local/cuda-6.5'
	# Only the real root can give files away.
	chown -R 1234:56 host/home/lab host/usr/local/cuda-6.5/samples 2>/dev/null || true
	chmod 2750 host/usr/local/cuda-6.5/{samples,bin/nvcc}
	chmod 640 host/home/lab/.bashrc
	touch -d 2015-01-01 host/home/lab/.bashrc
}

# Prints all that is known of each file outside the backups, but for the times of folders and links.
snapshot() {
	(cd host && find . -path ./var/backups -prune -o -printf '%p %y %m %U:%G %l\n' \
		-type f -printf '%p time %T@\n' -exec md5sum {} + | sort)
}

# in_mount_namespace FUNCTION [ARGUMENT...]: its mounts end with it.
in_mount_namespace() {
	with_own_mounts true || skip "there is no mount namespace to be had"
	{
		declare -p TOP BUILD GTX_750_TI FAILURE_NOTES SKIP_NOTE
		declare -f
		echo 'set -eu -o pipefail; shopt -s inherit_errexit; "$@"'
	} >functions.sh
	with_own_mounts bash functions.sh "$@"
}

# own_file_system FOLDER OPTIONS: moves that folder of the host to a tmpfs.
own_file_system() {
	cp -a "host${1:?}" contents
	mount -t tmpfs -o "$2" own "host$1"
	cp -aT contents "host$1"
	rm -r contents
}

# traced CALL FAULT OPTION...: migrates the host while strace injects FAULT into that system call.
traced() {
	ASAN_OPTIONS=detect_leaks=0 strace -o trace -e "trace=$1" -e "inject=$1:$2" \
		gpu-doctor migrate --root host "${@:3}"
}

without_times() {
	grep -v ' time '
}

reset_host() {
	find host -mindepth 1 -maxdepth 1 ! -name var -exec rm -r {} +
	find host/var -mindepth 1 -delete
	cp -aT "$1" host
}

# check_fault START CALL FAULT ACTION NEXT: after the fault in ACTION, one run of NEXT makes the host whole.
check_fault() {
	local left
	echo "$*"
	reset_host "$1"
	capture traced "$2" "$3" "$4"
	if ((exit_status == 0)); then
		snapshot | without_times | diff <(without_times <"after$4") -
	elif [[ $output == *"as it was"* || $output == *"nothing was changed"* ]]; then
		snapshot | diff after--undo -
	fi
	gpu-doctor migrate --root host "$5" >/dev/null
	snapshot | without_times | diff <(without_times <"after$5") -
	gpu-doctor migrate --root host --undo >/dev/null
	snapshot | diff after--undo -
	left=$(find host -path 'host/var/backups/gpu-stack/*' -o -name '.gpu-doctor*')
	expect_equal "$left" ""
}

# interrupt_steps STRIDE: kills, or fails, every STRIDE-th call that changes a file, in --apply and in
# --undo. With /var on a file system of its own, some steps rename and the others copy.
interrupt_steps() {
	local action call start count number turn=0 faults=(signal=KILL error=ENOSPC) actions=(--undo --apply)
	mkdir host
	mount -t tmpfs root host
	make_full_host
	own_file_system /var size=8M
	cp -a host before--apply
	snapshot >after--undo
	gpu-doctor migrate --root host --apply
	cp -a host before--undo
	snapshot >after--apply
	for action in "${actions[@]}"; do
		start=before$action
		for call in rename unlink fsync wait4; do
			reset_host "$start"
			traced "$call" error=EIO:when=65535 "$action" >/dev/null
			count=$(grep -c "^$call" trace)
			for ((number = 1; number <= count * 4; number++)); do
				((++turn % $1 == 0)) || continue
				[[ $call != wait4 ]] || ((number % 2 == 0)) || continue
				check_fault "$start" "$call" "${faults[number % 2]}:when=$(((number + 3) / 4))" \
					"$action" "${actions[number / 2 % 2]}"
			done
		done
	done
}
