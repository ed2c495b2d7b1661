# shellcheck shell=bash
# Hosts whose driver moves while faults strike. Source it in place of harness.sh.
#
#   use_host MANAGER HOST [follow]      a copy of that host in ./root; see prepare_host for the hosts
#   strike FAULT ARGUMENT POINT COUNT   a fault for the next `online`; see helpers/moves/init.py
#   online COMMAND...                   runs in_root, client_run or the like with the mirror there
#   expect_whole VERSION/FLAVOUR...     one of them is whole, going by the disk; sets $whole
#   run_seeds SEED...                   a case for each, two at a time
#
# MOVE_SEEDS replaces the seeds, and MOVE_FIRST_SEED and MOVE_COUNT name a range of them. The log of
# a failing seed stays in MOVE_LOGS. MOVE_CACHE keeps the prepared hosts from one run to the next,
# which is right only while the packages do not change.

# The hosts' file systems are tmpfs that nobody else sees.
if ((EUID == 0)) && [[ ! ${HAS_OWN_MOUNTS:-} ]]; then
	HAS_OWN_MOUNTS=yes exec unshare --mount "$0" "$@"
fi
# shellcheck source=tests/lib/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/harness.sh"
# shellcheck source=tests/lib/life-cycle.sh
source "$TOP/tests/lib/life-cycle.sh"
# shellcheck source=tests/lib/release.sh
source "$TOP/tests/lib/release.sh"
# shellcheck source=tests/lib/prebuilt.sh
source "$TOP/tests/lib/prebuilt.sh"

readonly RIG=$TOP/tests/helpers/moves
# Every host starts with $FIRST. The fabric manager of $OLD_BRANCH is not published.
readonly EARLIER=535.54.03 NEW_BRANCH=580.95.05
readonly OLDER_KERNEL=6.1.0-1-amd64 NEWER_KERNEL=6.1.0-999-amd64
STRIKES=()

set_up() {
	((EUID == 0)) || skip "throwaway roots need root"
	root_create apt
}

# prepared NAME COMMAND...: `cached`, for this run of the tests, and silent unless it fails.
prepared() {
	local shared_cache=$CACHE
	CACHE=${MOVE_CACHE:-$SHARED} cached "$1" quietly_with_cache "$shared_cache" "${@:2}"
}

quietly_with_cache() {
	CACHE=$1 expect_status 0 "${@:2}"
}

make_downloads() {
	"$TOP/tests/fixtures/quick-drivers.py" first "$FIRST"
	"$TOP/tests/fixtures/stand-ins.py" first cuda-linux.9.2.148-1.run \
		"fabricmanager-linux-x86_64-$FIRST-archive.tar.xz"
	"$TOP/tests/fixtures/quick-drivers.py" rest "$OLD_BRANCH" "$EARLIER" "$UPDATE" "$NEW_BRANCH"
	"$TOP/tests/fixtures/stand-ins.py" rest \
		fabricmanager-linux-x86_64-{"$EARLIER","$UPDATE","$NEW_BRANCH"}-archive.tar.xz
}

write_exports() {
	local MANAGER ROOT ROOT_KERNEL version kernel
	ROOT_NAME=plain root_create apt
	# shellcheck disable=SC2016
	for kernel in "$OLDER_KERNEL=" "$ROOT_KERNEL=$(in_root dpkg-query -Wf '${Version}' "linux-headers-$ROOT_KERNEL")"; do
		for MANAGER in apt dnf; do
			for version in "$FIRST" "$UPDATE" "$NEW_BRANCH"; do
				write_export "$MANAGER-$version-$kernel.tar.gz" "$version" "$kernel"
			done
		done
	done
}

# make_repository NAME: `first` has only $FIRST, `full` has all the drivers, and `withdrawn` all but
# $FIRST. The earlier release made `released`, which the present code took over as `taken-over`.
# `modules` is `full` with prebuilt modules.
make_repository() {
	local downloads from
	downloads=$(prepared downloads make_downloads)
	case $1 in
	first)
		repo_create repo
		gpu-stack build --repo repo --accept-license "$downloads/first"
		;;
	released)
		with_release repo_create repo
		with_release gpu-stack build --repo repo --accept-license "$downloads/first"
		;;
	full | taken-over)
		[[ $1 == full ]] && from=first || from=released
		cp -a "$(repository "$from")" repo
		gpu-stack build --repo repo --accept-license "$downloads/rest"
		;;
	modules)
		cp -a "$(repository full)" repo
		write_exports
		gpu-stack build --repo repo ./*.tar.gz
		;;
	withdrawn)
		cp -a "$(repository full)" repo
		gpu-stack remove --repo repo "gpu-stack-driver-535=$FIRST"
		;;
	esac
}

repository() {
	echo "$(prepared "repository-$1" make_repository "$1")/repo"
}

strike() {
	STRIKES+=("$1" "${2:--}" "${3:-}" "${4:-0}")
}

online() {
	# shellcheck disable=SC2034
	local ROOT_INIT=("$RIG/init.py" "$ROOT" "${MIRROR:+$MIRROR/public}" "${STRIKES[@]}" --)
	STRIKES=()
	# These name processes of an earlier pid namespace.
	rm -f "${ROOT:?}"/disks/{run/zypp.pid,var/changes/{cache,lib,log}/{,dnf/}*_lock.pid}
	"$@" </dev/null
}

offline() {
	MIRROR='' online "$@"
}

# run_command RUNNER COMMAND...: captures the command, logs it, and leaves its events in ./trace.
run_command() {
	echo "== $1${STRIKES[*]:+ [${STRIKES[*]}]}: ${*:2}"
	capture "$@"
	STRIKES=()
	printf '%s\n' "$output" "[exit $exit_status]"
	last_line=${output##*$'\n'}
	mv "$ROOT/disks/mnt/last-trace" trace
}

doctor() {
	run_command online in_root gpu-doctor driver "$@"
}

# mount_disks: /, /var, /boot and /run of ./root become file systems of their own.
mount_disks() {
	local disk
	ROOT=$PWD/root
	drop_disks
	trap drop_disks EXIT
	for disk in "$ROOT" "$ROOT"/disks/{var,boot,run,mnt}; do
		mkdir -p "$disk"
		mount -t tmpfs -o size=8G,mode=755 disk "$disk"
	done
}

drop_disks() {
	! mountpoint -q "$ROOT" || umount --recursive --lazy "$ROOT"
}

# add_kernel RELEASE: its headers are a stand-in, since DKMS would spend its time in real ones.
add_kernel() {
	# shellcheck disable=SC2016
	in_root sh -ec 'rm -rf "/lib/modules/$1"
		mkdir -p "/lib/modules/$1/kernel" "/usr/src/headers-$1/include"
		echo "clean:" >"/usr/src/headers-$1/Makefile"
		cd "/lib/modules/$1"
		ln -s "/usr/src/headers-$1" build
		touch kernel/stand-in modules.order modules.builtin modules.builtin.modinfo "/boot/vmlinuz-$1"
		depmod "$1"
		"$2" -k "$1"' sh "$1" "$(initramfs_tool)"
}

initramfs_tool() {
	[[ $MANAGER == apt ]] && echo update-initramfs || echo dracut
}

# A machine with a Tesla T4 and two kernels, on which nothing of ours is installed.
prepare_machine() {
	MANAGER=$1
	ROOT_NAME=bare root_create "$MANAGER"
	root_quicken "$MANAGER"
	mount_disks
	cp -a bare/. "$ROOT"
	mkdir -p "$ROOT"/disks/{var/{changes,work},run/{lock,udev}}
	root_bind "$RIG" /srv/rig
	host_gpu "$ROOT/host" "$TESLA_T4"
	host_file "$ROOT/host" /proc/sys/kernel/osrelease "$ROOT_KERNEL"
	cp "$BUILD/tests/trace.so" "$ROOT/disks/mnt"
	# shellcheck disable=SC2016
	in_root sh -ec 'rm /usr/sbin/update-initramfs
		cp /srv/rig/initramfs.sh "/usr/sbin/$1"
		echo /mnt/trace.so >/etc/ld.so.preload
		# A run must not depend on how long ago its host was prepared.
		printf "%s\n" "[main]" "repo.refresh.delay = 0" >/etc/zypp/zypp.conf' \
		sh "$(initramfs_tool)"
	add_kernel "$ROOT_KERNEL"
	add_kernel "$OLDER_KERNEL"
}

# Sets $MIRROR, and $OLD to the driver that the host starts with.
# These take VERSION/FLAVOUR, where the flavour "prebuilt" stands for prebuilt proprietary modules.
module_of() {
	[[ $1 == */open ]] && echo open || echo proprietary
}

title_of() {
	[[ $1 == */proprietary ]] && echo "${1%/*}" || echo "${1%/*} with ${1#*/} kernel modules"
}

describe_host() {
	OLD=$FIRST/proprietary
	case $1 in
	plain | desktop) MIRROR=$(repository full) ;;
	withdrawn) MIRROR=$(repository withdrawn) OLD=$FIRST/open ;;
	released) MIRROR=$(repository taken-over) ;;
	compiling) MIRROR=$(repository modules) ;;
	prebuilt) MIRROR=$(repository modules) OLD=$FIRST/prebuilt ;;
	esac
}

# plain       a stack, and a catalog that is up to date
# desktop     -graphics and -docs, an old catalog, and a third, newest kernel that has no module
# withdrawn   open modules and the fabric manager, of a release that has left the repository
# released    a stack and -docs from the earlier release's packages, and a third kernel with a module
# compiling   a stack with DKMS, from a repository that also has prebuilt modules
# prebuilt    a stack with those
prepare_host() {
	local driver=gpu-stack-driver-535 packages options=()
	prepare_machine "$1"
	describe_host "$2"
	case $2 in
	plain) packages=(gpu-stack-9.2) ;;
	compiling) packages=(gpu-stack-9.2) options=(--modules dkms) ;;
	prebuilt) packages=(gpu-stack-9.2) ;;
	desktop) packages=("$driver"{,-graphics,-docs}) MIRROR=$(repository first) ;;
	withdrawn) packages=("$driver"{,-fabricmanager}) MIRROR=$(repository full) ;;
	released) packages=(gpu-stack-9.2 "$driver-docs") MIRROR=$(repository released) ;;
	esac
	[[ $2 != released ]] || add_kernel "$NEWER_KERNEL"
	[[ $1 != dnf || $2 != @(compiling|prebuilt) ]] || root_provide kernels kernel-uname-r
	online in_root sh -c "$(<"$MIRROR/public/setup.sh")" setup.sh "${options[@]}" http://127.0.0.1:8080
	online in_root gpu-doctor driver "$FIRST" --module "$(module_of "$OLD")"
	online client_install "${packages[@]}"
	[[ $2 != desktop ]] || add_kernel "$NEWER_KERNEL"
	describe_host "$2"
	if [[ $2 == released ]]; then
		online client_refresh
		online client_run "$([[ $1 == dnf ]] && echo upgrade || echo install)" gpu-doctor gpu-stack-release
	fi
	load_driver "$OLD"
	in_root /srv/rig/judge.py record
	expect_whole "$OLD"
	save_host
}

prepare_follower() {
	use_host "$1" "$2"
	online in_root gpu-doctor driver --follow
	online client_refresh
	save_host
}

save_host() {
	in_root rm -f /tmp/builds
	cp -a "$ROOT" host
}

load_driver() {
	local words="Kernel Module"
	[[ $1 != */open ]] || words="Open Kernel Module for"
	host_file "$ROOT/host" /proc/driver/nvidia/version "NVRM version: NVIDIA UNIX $words x86_64  ${1%/*}  Release"
}

use_host() {
	local folder
	if [[ ${3:-} == follow ]]; then
		folder=$(prepared "host-$1-$2-following" prepare_follower "$1" "$2")
		HOLDS=following
	else
		folder=$(prepared "host-$1-$2" prepare_host "$1" "$2")
		HOLDS=held
	fi
	MANAGER=$1
	describe_host "$2"
	mount_disks
	cp -a "$folder/host/." "$ROOT"
	ROOT_KERNEL=$(<"$ROOT/host/proc/sys/kernel/osrelease")
}

# With JUDGED=driver, the other packages may be half installed.
expect_whole() {
	whole=$(in_root /srv/rig/judge.py "${HOLDS:-held}" "${JUDGED:-all}" "$@" 2>&1) || fail "$whole"
	echo "== $whole is whole"
}

# expect_installed DRIVER: the last run succeeded, said so, and told the truth.
expect_installed() {
	local title
	title=$(title_of "$1")
	((exit_status == 0)) || fail "exit $exit_status, not 0: $last_line"
	[[ $last_line == "Driver $title is installed and "* ]] || fail "the last line is not about $1: $last_line"
	expect_whole "$1"
}

# expect_stays DRIVER: the last run failed, said that this driver stays, and told the truth.
expect_stays() {
	((exit_status == 1)) || fail "exit $exit_status, not 1: $last_line"
	[[ $last_line =~ "${1%/*}"( with [a-z]+ kernel modules)?" stays" ]] ||
		fail "the last line does not say that $1 stays: $last_line"
	expect_whole "$1"
}

# After a recovery either driver may be there, and the last line says which.
expect_recovered() {
	local title
	expect_whole "$@"
	title=$(title_of "$whole")
	[[ $last_line != "boot.py: nothing to do" ]] || return 0
	((exit_status == 0)) || fail "exit $exit_status, not 0: $last_line"
	[[ $last_line == "Driver $title is installed and "* ]] ||
		fail "the last line is not about $whole: $last_line"
}

boot() {
	find "${ROOT:?}/disks/run" -mindepth 1 -delete
	mkdir "$ROOT"/disks/run/{lock,udev}
	rm -rf "$ROOT/host/proc/driver"
	run_command offline in_root /srv/rig/boot.py
}

# The routine upgrade of a host that has just read the repository's index.
upgrade() {
	case $MANAGER in
	apt) run_command online client_run dist-upgrade ;;
	dnf) run_command online client_run upgrade ;;
	zypper) run_command online client_run update ;;
	esac
}

# What an administrator does about the other packages of an upgrade that was cut off.
mend_other_packages() {
	# shellcheck disable=SC2016
	case $MANAGER in
	apt) online in_root sh -ec 'dpkg --configure -a || true; apt-get -y -f install' ;;
	*) online in_root sh -ec '# The list of duplicates may be empty.
		for name in $(rpm -qa --qf "%{NAME}\n" "gpu-*" | sort | uniq -d); do
			rpm -e --nodeps --noscripts "$(rpm -q "$name" | sort -V | head -n 1)"
		done' ;;
	esac
}

# choose_move HOST KIND: sets $NEW.
choose_move() {
	local flavour=${OLD#*/}
	case $2/$1 in
	branch/desktop | branch/released) NEW=$OLD_BRANCH/$flavour ;;
	to-prebuilt/*) NEW=$FIRST/prebuilt ;;
	branch-to-prebuilt/*) NEW=$NEW_BRANCH/prebuilt ;;
	to-dkms/*) NEW=$FIRST/proprietary ;;
	branch-to-dkms/*) NEW=$NEW_BRANCH/proprietary ;;
	branch/*) NEW=$NEW_BRANCH/$flavour ;;
	later/* | follow/*) NEW=$UPDATE/$flavour ;;
	earlier/*) NEW=$EARLIER/$flavour ;;
	flavour/withdrawn) NEW=$UPDATE/proprietary ;;
	flavour/*) NEW=$FIRST/open ;;
	esac
}

# The functions from here on share these: $manager, $host, $kind, $fault, $sequel and $seed.

start_case() {
	use_host "$manager" "$host" "$kind"
	choose_move "$host" "$kind"
	[[ $kind != *to-* ]] || set_modules "${kind#*to-}"
}

move() {
	if [[ $kind == follow ]]; then
		upgrade
	else
		doctor "${NEW%/*}" --module "$(module_of "$NEW")" --yes
	fi
}

clean_run() {
	start_case
	move
	if [[ $kind == follow ]]; then
		expect_equal "$exit_status" 0
		expect_whole "$NEW"
	else
		expect_installed "$NEW"
	fi
}

# clean_trace MANAGER HOST KIND: prints the path of the trace of that move without a fault.
clean_trace() {
	local manager=$1 host=$2 kind=$3
	echo "$(prepared "clean-$manager-$host-$kind" clean_run)/trace"
}

# judge_words FAULT: judges a run that this fault struck, and sets $ending.
judge_words() {
	if [[ $kind == follow ]]; then
		((exit_status != 124)) || fail "the upgrade hangs"
		ending=upgrade
	elif [[ $1 == @(power|kill) ]]; then
		expect_equal "$exit_status" 137
		ending=killed
	elif [[ $1 == hangup ]] && ((exit_status == 0)); then
		expect_whole "$NEW"
		ending=installed
	elif [[ $1 == hangup ]]; then
		expect_equal "$exit_status" 1
		ending=unheard
	elif ((exit_status == 0)); then
		expect_installed "$NEW"
		ending=installed
	elif [[ $exit_status == 1 && $last_line == *unfinished* ]]; then
		ending=unfinished
	else
		expect_stays "$OLD"
		ending=stays
	fi
}

run_sequel() {
	if [[ $sequel == boot ]]; then
		boot
	elif [[ $kind == follow ]]; then
		doctor --recover
	else
		move
	fi
}

# Runs the one more command or the boot, after which the promise has to hold. Sets $outcome.
expect_promise_kept() {
	run_sequel
	cp trace sequel-trace
	if [[ $kind == follow ]]; then
		JUDGED=driver expect_recovered "$OLD" "$NEW"
	elif [[ $sequel == again ]]; then
		expect_installed "$NEW"
	elif [[ $ending == installed ]]; then
		expect_recovered "$NEW"
	elif [[ $ending == stays ]]; then
		expect_recovered "$OLD"
	else
		expect_recovered "$OLD" "$NEW"
	fi
	[[ $whole == "$NEW" ]] && outcome=$ending,$sequel,new || outcome=$ending,$sequel,old
	[[ $kind == follow ]] || return 0
	mend_other_packages
	upgrade
	((exit_status == 0)) || fail "the next upgrade fails"
	expect_whole "$whole" "$NEW"
}

fault_struck() {
	grep -aq '^fault ' trace
}

# A failing build and a damaged package count only if the move met them.
expect_fault_was_met() {
	fault_struck || fail "the fault did not strike"
	case $fault in
	build) grep -aqF "KERNEL_UNAME=$argument " trace || fail "nothing was built for $argument" ;;
	missing | truncated) grep -aq "^mirror $fault" trace || fail "$argument was not asked for" ;;
	esac
}

# draw_and_move TRACE: draws the point from that clean run, and moves a fresh host.
draw_and_move() {
	local drawn
	drawn=$("$RIG/draw.py" point "$seed" "$fault" "$step" "$1")
	IFS='|' read -r step argument point count <<<"$drawn"
	start_case
	strike "${fault%-*}" "$argument" "$point" "$count"
	move
}

# Replays the case with a power cut on top: later in the move, or else in the sequel.
strike_twice() {
	local first=("${fault%-*}" "$argument" "$point" "$count") during=move drawn at times
	drawn=$("$RIG/draw.py" second "$seed" move-trace)
	if [[ ! $drawn ]]; then
		during=sequel
		drawn=$("$RIG/draw.py" second "$seed" sequel-trace)
	fi
	[[ $drawn ]] || return 0
	IFS='|' read -r _ _ at times <<<"$drawn"
	start_case
	strike "${first[@]}"
	if [[ $during == sequel ]]; then
		move
		strike power second "$at" "$times"
		run_sequel
	else
		strike power second "$at" "$times"
		move
	fi
	second=$during
	grep -aq '^fault power.second' trace || fail "the second fault did not strike"
	ending=killed
	expect_promise_kept
}

# run_case SEED: writes what it drew and how it ended to ./result.
run_case() {
	local seed=$1 manager host kind fault step sequel repeat drawn clean argument point count
	local ending outcome second=none
	drawn=$("$RIG/draw.py" case "$seed")
	IFS='|' read -r manager host kind fault step sequel repeat <<<"$drawn"
	echo "$seed $manager $host $kind $fault $step none FAILED" | tee result
	clean=$(clean_trace "$manager" "$host" "$kind")
	draw_and_move "$clean"
	if ! fault_struck; then
		echo "== this run took another course than the clean one, so the point is drawn from it"
		mv trace clean-trace
		draw_and_move clean-trace
	fi
	echo "$seed $manager $host $kind $fault $step none FAILED" >result
	grep -a -B 3 '^fault ' trace || true
	expect_fault_was_met
	cp trace move-trace
	judge_words "$fault"
	expect_promise_kept
	# A switch that was undone gets a second fault too, since going back is rare.
	if [[ $repeat == twice || $step == switch:* && ($ending == stays || $outcome == *,old) ]]; then
		strike_twice
	fi
	echo "$seed $manager $host $kind $fault $step $second $outcome" >result
}

# work_through SEED...: runs those that no other worker has taken.
work_through() {
	local seed top=$PWD FAILURE_NOTES=$PWD/notes-$BASHPID
	for seed; do
		mkdir "$top/seed-$seed" 2>/dev/null || continue
		cd "$top/seed-$seed" || return
		: >"$FAILURE_NOTES"
		capture run_case "$seed"
		rm -f "$MOVE_LOGS/seed-$seed".*
		if ((exit_status != 0)) || [[ -s $FAILURE_NOTES ]]; then
			sed -i 's/[^ ]*$/FAILED/' result
			printf '%s\n' "$output" | cat - "$FAILURE_NOTES" >"$MOVE_LOGS/seed-$seed.log"
			[[ ! -e move-trace ]] || "$RIG/draw.py" steps move-trace >"$MOVE_LOGS/seed-$seed.trace"
		fi
		tee -a "$MOVE_LOGS/results" <result >>"$top/results"
		rm -f ./*trace
	done
}

print_spread() {
	local column=1 title
	for title in managers hosts kinds faults steps "second faults" "outcomes (move, sequel, driver)"; do
		column=$((column + 1))
		echo "# $title: $(cut -d ' ' -f "$column" results | sort | uniq -c | awk '{ print $2, $1 }' |
			paste -sd ';' | sed 's/;/; /g')"
	done
}

run_seeds() {
	local seeds=("$@") worker failed
	[[ ! ${MOVE_COUNT:-} ]] ||
		mapfile -t seeds < <(seq "${MOVE_FIRST_SEED:-1}" "$((${MOVE_FIRST_SEED:-1} + MOVE_COUNT - 1))")
	[[ ! ${MOVE_SEEDS:-} ]] || read -ra seeds <<<"$MOVE_SEEDS"
	MOVE_LOGS=$(realpath -m "${MOVE_LOGS:-$BUILD/move-faults}")
	mkdir -p "$MOVE_LOGS"
	: >"$MOVE_LOGS/results"
	for ((worker = 0; worker < ${MOVE_JOBS:-2}; worker++)); do
		work_through "${seeds[@]}" &
	done
	wait
	print_spread | tee "$MOVE_LOGS/spread" >&"$REPORT"
	expect_equal "$(wc -l <results)" "${#seeds[@]}"
	failed=$(matching ' FAILED$' results | sort -n)
	[[ ! $failed ]] || fail "These seeds failed. MOVE_SEEDS replays them; the logs are in $MOVE_LOGS." "$failed"
}

# The harness shows a test's output only when it fails, and the spread is wanted either way.
exec {REPORT}>&1
