# shellcheck shell=bash disable=SC2016,SC2154
# Pastes gpu-doctor's remedies in throwaway roots that pose as booted machines. Source it after harness.sh.
#
#   booted_root MANAGER [DEVICE...]   a booted machine with those cards, or a T4, on which setup.sh has run
#   booted_node MANAGER [DEVICE...]   the same with gpu-stack-12.2 and driver $UPDATE, loaded and healthy
#   expect_cure ID [OPTION...]        `check OPTION...` reports ID; after its commands it does not, and
#                                     refuses nothing new. Its parts are expect_reported, paste_remedy and
#                                     expect_cleared, for a remedy whose sentence asks for a step by hand.
#   expect_cure_of ID COMMAND...      the same for what COMMAND refuses, such as an install. It then succeeds
#   own_repository                    the root uses ./repo, a copy that the test may publish in
#   root_file, root_script, root_copy, root_module and root_runfile_driver put things there
#
# Commands are pasted as the user `admin`, in a login shell, and every question is answered with y.
# The check runs as root, or as $CHECK_AS.
#
# The root cannot reach the machine's kernel or any network: see helpers/booted/enter.sh. Its /proc and
# /sys are the plain folders in $ROOT/host, where the functions of hosts.sh can write too.
# helpers/booted has stand-ins for reboot, modprobe, rmmod, dmesg, `uname -r` and the starting of
# services. They run the programs in /etc/booted/boot as the kernel starts, and those in
# /etc/booted/{before,after}-load with a module's name, file and options. One that fails stops the load.
#
# The repository and the two kinds of root are made once for a file, when first needed. A file may add
# to BOOTED_DRIVERS and BOOTED_DOWNLOADS. $BOOTED_CACHE names a folder that keeps them between runs.

# shellcheck source=tests/lib/life-cycle.sh
[[ $(type -t publish_life_cycle) ]] || source "$TOP/tests/lib/life-cycle.sh"

BOOTED_DRIVERS=("$OLD_BRANCH" "$FIRST" "$UPDATE")
BOOTED_DOWNLOADS=(cuda-linux.12.2.2-1.run)
readonly BOOTED_TOOLS=(sudo systemd dracut-core e2fsprogs mokutil openssl)

# root_file PATH [LINE...]
root_file() {
	{ (($# == 1)) || printf '%s\n' "${@:2}"; } | in_root sh -ec 'mkdir -p "${1%/*}"; cat >"$1"' sh "$1"
}

# root_script PATH LINE...
root_script() {
	root_file "$1" '#!/bin/bash' 'set -eu' "${@:2}"
	in_root chmod +x "$1"
}

# root_module NAME [MODINFO...]: the root's kernel gets a module that holds no code, such as nouveau.
root_module() {
	printf '.section .modinfo; .asciz "%s"\n' "name=$1" "${@:2}" |
		in_root sh -ec 'as -o "/lib/modules/$1/kernel/$2.ko"; depmod "$1"' sh "$ROOT_KERNEL" "$1"
}

# root_copy FOLDER: lays its files over the root's.
root_copy() {
	tar -C "$1" -c . | in_root tar -x --keep-directory-symlink
}

# root_runfile_driver VERSION: its libraries, and an uninstaller that removes them. It has no module.
root_runfile_driver() {
	local library
	host_runfile_driver runfile "$1"
	host_file runfile /usr/bin/nvidia-installer '#!/bin/sh -e' \
		'rm /usr/lib/x86_64-linux-gnu/lib[cn]*.so.'"$1"' /usr/bin/nvidia-*install* /var/lib/nvidia/log' \
		'rm -f /usr/lib/x86_64-linux-gnu/libcuda.so.1 /usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1'
	chmod +x runfile/usr/bin/nvidia-installer
	for library in libcuda libnvidia-ml; do
		gcc -shared -Wl,-soname,"$library.so.1" -o "runfile/usr/lib/x86_64-linux-gnu/$library.so.$1" -x c /dev/null
	done
	root_copy runfile
	in_root ldconfig
}

make_tools_layer() {
	root_create apt
	root_enable_debian
	in_root apt-get -qq --no-install-recommends install "${BOOTED_TOOLS[@]}"
	in_root sh -ec 'apt-get clean; rm -r /etc/apt/sources.list /var/lib/apt/lists/*_*
		useradd --create-home --shell /bin/bash admin
		printf "%s\n" "Defaults !fqdn, !use_pty" "admin ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/admin'
}

install_stand_ins() {
	tar -C "$TOP/tests/helpers/booted" -c . | in_root sh -ec 'mkdir /usr/lib/booted; cd /usr/lib/booted; tar -x
		mv /usr/bin/systemctl /usr/bin/uname .
		for name in bin/dmesg bin/systemctl bin/uname sbin/modprobe sbin/reboot; do
			ln -sf "$PWD/${name#*/}.sh" "/usr/$name"
		done
		ln -sf "$PWD/modprobe.sh" /usr/sbin/rmmod
		mkdir -p /run/udev /proc/driver /proc/sys/kernel
		echo localhost >/proc/sys/kernel/hostname
		ln -s /run/processes/self /proc/self
		ln -s self/mounts /proc/mounts
		echo "processor : 0" >/proc/cpuinfo
		ln -sf pts/ptmx /dev/ptmx
		kernel=$(ls /lib/modules)
		cp "/lib/modules/$kernel/build/.config" "/boot/config-$kernel"'
}

booted_part() {
	local lasting=$CACHE contents
	contents=$(cksum <<<"${BOOTED_DRIVERS[*]} ${BOOTED_DOWNLOADS[*]}")
	CACHE=${BOOTED_CACHE:-$SHARED} cached "$1-${contents% *}" with_cache "$lasting" "${@:2}"
}

# What a part needs in its turn comes from the lasting cache.
with_cache() {
	CACHE=$1 "${@:2}"
}

make_booted_repository() {
	publish_quick_drivers repo "${BOOTED_DRIVERS[@]}"
	publish_downloads repo "${BOOTED_DOWNLOADS[@]}"
}

# open_booted_root MANAGER: also sets $BOOTED_REPO.
open_booted_root() {
	[[ -z ${ROOT_IMAGE:-} ]] || skip "this needs Debian's packages, not an image"
	((EUID == 0)) || skip "throwaway roots need root"
	BOOTED_REPO=$(booted_part repository make_booted_repository)/repo
	client_root "$1" "$BOOTED_REPO"
	ROOT_INIT=("$TOP/tests/helpers/booted/enter.sh" "$ROOT")
}

make_booted_root() {
	local tools layers
	tools=$(cached debian-bookworm-booted make_tools_layer)/root/changes
	open_booted_root "$1"
	layers=$(<"$ROOT/layers")
	# It goes right above Debian's own files, so that an rpm layer still hides apt.
	echo "${layers%"${layers##*:}"}$tools:${layers##*:}" >"$ROOT/layers"
	host_gpu "$ROOT/host" "$TESLA_T4"
	install_stand_ins
	in_root reboot
	expect_status 0 in_root sh "$SETUP"
}

make_booted_node() {
	booted_root "$1"
	expect_status 0 client_install gpu-stack-12.2
	in_root reboot
	expect_status 0 run_check
}

# start_from KIND MANAGER [DEVICE...]
start_from() {
	local base device
	((EUID == 0)) || skip "throwaway roots need root"
	base=$(ROOT_NAME=root booted_part "$1-$2" "make_booted_$1" "$2")/root
	open_booted_root "$2"
	echo "$base/changes:$(<"$base/layers")" >"$ROOT/layers"
	cp -aT "$base/host" "$ROOT/host"
	in_root sh -ec 'cat >/usr/bin/gpu-doctor' <"$BUILD/gpu-doctor"
	(($# > 2)) || return 0
	rm -r "${ROOT:?}/host/sys/bus/pci/devices"
	for device in "${@:3}"; do
		host_gpu "$ROOT/host" "$device"
	done
	in_root reboot
}

booted_root() {
	start_from root "$@"
}

booted_node() {
	start_from node "$@"
}

own_repository() {
	cp -a "$BOOTED_REPO" repo
	root_bind repo /srv/gpu
}

# as_user NAME COMMAND...: in a login shell.
as_user() {
	in_root runuser -u "$1" -- bash -lc 'cd && "$@"' bash "${@:2}"
}

run_check() {
	as_user "${CHECK_AS:-root}" gpu-doctor check "$@"
}

# take_report OPTION...: leaves the printed report in $report.
take_report() {
	capture run_check "$@"
	[[ $exit_status == [013] ]] || fail "check $* ended with $exit_status" "$output"
	report=$output
}

# findings_in REPORT LEVEL-PATTERN: their ids.
findings_in() {
	awk -v levels="^($2) " '$0 ~ levels { print $2 }' <<<"$1" | sort -u
}

# expect_in_report ID
expect_in_report() {
	local ids
	ids=$(findings_in "$report" 'refuse|warn|info')
	grep -qx -- "$1" <<<"$ids" || fail "there is no $1" "$report"
}

# commands_in REPORT ID: the lines to paste, of every finding with that id. Equal remedies count once.
commands_in() {
	awk -v id="$2" 'function end_finding() { if (!seen[lines]++) printf "%s", lines; lines = "" }
		/^[^ ]/ { end_finding(); wanted = $2 == id }
		wanted && sub(/^            /, "") { lines = lines $0 "\n" }
		END { end_finding() }' <<<"$1"
}

# expect_reported ID [OPTION...]: keeps the report in $first_report.
expect_reported() {
	take_report "${@:2}"
	first_report=$report
	expect_in_report "$1"
}

# paste_remedy ID: every line must succeed. What they printed is in $output.
paste_remedy() {
	local commands
	commands=$(commands_in "$first_report" "$1")
	[[ -n $commands ]] || fail "$1 has no command" "$first_report"
	printf 'Pasting for %s:\n%s\n' "$1" "$commands"
	# zypper takes answers only from a terminal. With this option it takes the default ones.
	[[ $MANAGER != zypper ]] || root_script /usr/local/bin/zypper 'exec /usr/bin/zypper --non-interactive "$@"'
	expect_status 0 as_user admin bash -c 'bash -ec "$1" < <(yes)' bash "$commands"
}

new_refusals() {
	comm -13 <(findings_in "$first_report" refuse) <(findings_in "$report" refuse)
}

# expect_cleared ID [OPTION...]
expect_cleared() {
	local pasted=$output new left
	take_report "${@:2}"
	# A remedy may leave the reboot to the next check.
	new=$(new_refusals)
	if [[ $new == reboot-needed ]]; then
		first_report=$report paste_remedy reboot-needed
		take_report "${@:2}"
		new=$(new_refusals)
	fi
	left=$(findings_in "$report" 'refuse|warn|info' | matching -x -- "$1")
	[[ -n $new$left ]] || return 0
	fail "the remedy of $1 ${new:+brought $new, or }did not clear it" "== before" "$first_report" \
		"== pasted" "$pasted" "== after" "$report"
}

expect_cure() {
	expect_reported "$@"
	paste_remedy "$1"
	expect_cleared "$@"
}

# expect_refused ID COMMAND...: keeps what it printed in $first_report.
expect_refused() {
	expect_error "${@:2}"
	report=$output first_report=$output
	expect_in_report "$1"
}

expect_cure_of() {
	expect_refused "$@"
	paste_remedy "$1"
	expect_status 0 "${@:2}"
	expect_lacks "$output" "$1"
}
