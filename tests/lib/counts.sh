# shellcheck shell=bash
# Counts how often a root runs the slow programs that packages call. Source it after prebuilt.sh.
# shellcheck disable=SC2016,SC2034

# counting_host MANAGER prebuilt|dkms: a host with one kernel, whose initramfs has nouveau until it is rebuilt.
counting_host() {
	MANAGER=$1
	cp -a "$SHARED/repo" repo
	[[ $2 == dkms ]] || { publish_modules "$OLD" 1; publish_modules "$NEW" 1; }
	client_root "$1" repo "$GTX_1080"
	kernels_use 1
	client_install "$(kernel_package)" "$([[ $1 == apt ]] && echo linux-headers-lab || echo kernel-devel)"
	in_root sh "$SETUP" --modules "$2"
	in_root gpu-doctor driver "$OLD"
	in_root sh -ec 'cd /usr/sbin
		echo /nouveau.ko >"/boot/initrd.img-$0"
		printf "%s\n" "#!/bin/sh" "cat \$1" >../bin/lsinitramfs
		printf "%s\n" "#!/bin/sh" "echo /ext4.ko >/boot/initrd.img-$0" >update-initramfs
		mkdir /usr/counted
		for program in /usr/sbin/ldconfig /usr/sbin/depmod /usr/sbin/update-initramfs /usr/bin/apt-cache; do
			[ -e "$program" ] || continue
			name=${program##*/}
			cp -L "$program" /usr/counted
			rm "$program"
			printf "%s\n" "#!/bin/sh" "[ \"\$1\" = -p ] || echo $name >>/tmp/runs" "exec /usr/counted/$name \"\$@\"" >"$program"
			chmod +x "$program"
		done' "$(kernel_release 1)"
}

# expect_runs COUNTS COMMAND...: COUNTS is as in "depmod=1 ldconfig=2", by name.
expect_runs() {
	in_root truncate -s 0 /tmp/runs
	expect_status 0 "${@:2}"
	expect_equal "$(in_root sort /tmp/runs | uniq -c | awk '{ print $2 "=" $1 }' | xargs)" "$1"
}

readonly OLD=535.104.05 NEW=535.261.03

set_up() {
	publish_quick_drivers repo "$OLD" "$NEW"
	publish_downloads repo "${REPO_DOWNLOADS[cuda9]}" cudnn-9.2-linux-x64-v7.6.5.32.tgz
	kernels_build 1
}
