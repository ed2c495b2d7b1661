# shellcheck shell=bash
# Kills each writing command at $KILLS seeded points and fills the disk at $FULL_DISKS. Source it
# in place of harness.sh. Both count per command; $FULL_DISK_JOBS names the commands of the latter.

# The full disk is a tmpfs that nobody else sees.
if ((EUID == 0)) && [[ ! ${HAS_OWN_MOUNTS:-} ]]; then
	HAS_OWN_MOUNTS=yes exec unshare --mount "$0" "$@"
fi
# shellcheck source=tests/lib/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/harness.sh"
source "$TOP/tests/lib/repo.sh"

# With a fixed time, a finished job has the same bytes however often it was interrupted.
SOURCE_DATE_EPOCH=$(date +%s)
export SOURCE_DATE_EPOCH

set_up() {
	repo_make_downloads
	repo_add origin cuda
	cp origin/public/gpu-stack.asc key.asc
	gpu-stack mirror --repo replica --key key.asc origin/public
	repo_add origin cudnn5
	gpu-stack remove --repo origin gpu-stack-8.0-cudnn5
	repo_add origin cudnn6
}

# prepare JOB: sets $START and $JOB, and leaves the uninterrupted result in ./finished.
prepare() {
	START=$SHARED/origin
	case $1 in
	build) JOB=(build --accept-license "$(repo_download cudnn7)") ;;
	rollback) JOB=(rollback 2) ;;
	prune) JOB=(prune --keep 1) ;;
	mirror) JOB=(mirror --key "$SHARED/key.asc" "$SHARED/origin/public") START=$SHARED/replica ;;
	esac
	rm -rf finished
	cp -a "$START" finished
	STEPS=$(run_killed_at 0 finished 2>&1 | sed -n 's/^steps //p' | nonempty)
	tree_state finished/public >expected
	tree_state "$START/public" >unchanged
	expect_status 1 cmp unchanged expected
}

run_killed_at() {
	GPU_STACK_JOBS=1 KILL_AT=$1 LD_PRELOAD=$BUILD/tests/kill-at.so ASAN_OPTIONS=verify_asan_link_order=0 \
		gpu-stack "${JOB[@]}" --repo "$2"
}

expect_usable() {
	rm -rf apt-home
	apt_accepts "file:$PWD/$1/public" "$SHARED/key.asc" 'gpu-stack-.*'
	expect_status 0 gpu-stack verify --repo "$1"
}

expect_next_run_finishes() {
	expect_status 0 gpu-stack "${JOB[@]}" --repo "$1"
	tree_state "$1/public" | diff expected - | head -n 20
	expect_equal "$(find "$1" -name .staging -o -name .incoming)" ""
}

survives_kills() {
	local point step
	prepare "$1"
	RANDOM=7
	for ((point = 0; point < KILLS; point++)); do
		# One point in each equal part of the run.
		step=$((1 + (point * STEPS + RANDOM % STEPS) / KILLS))
		echo "$1: killed at step $step of $STEPS"
		rm -rf victim
		cp -a "$START" victim
		expect_status 137 run_killed_at "$step" victim
		# Half the time the job itself is the first to find what was left.
		if ((point % 2)); then
			cp -a victim untouched
			expect_next_run_finishes untouched
			rm -rf untouched
		fi
		expect_usable victim
		expect_next_run_finishes victim
	done
}

test_build_survives_kills() { survives_kills build; }
test_rollback_survives_kills() { survives_kills rollback; }
test_prune_survives_kills() { survives_kills prune; }
test_mirror_survives_kills() { survives_kills mirror; }

# on_disk_with PAGES: a fresh copy in disk/victim, with that many 4 KiB pages to spare.
on_disk_with() {
	mount -o remount,size=64m disk
	rm -rf disk/victim
	cp -a "$START" disk/victim
	mount -o "remount,size=$(($(df --output=used disk | tail -n 1) + 4 * $1))k" disk
}

# Prints the fewest free pages with which the job succeeds.
pages_needed() {
	local low=0 high=256
	while ((high - low > 1)); do
		on_disk_with $(((low + high) / 2))
		if gpu-stack "${JOB[@]}" --repo disk/victim >/dev/null 2>&1; then
			high=$(((low + high) / 2))
		else
			low=$(((low + high) / 2))
		fi
	done
	echo "$high"
}

test_full_disk_changes_nothing() {
	local job point pages
	((EUID == 0)) || skip "a small file system needs root"
	mkdir disk
	mount -t tmpfs disk disk
	trap 'umount disk' EXIT
	RANDOM=7
	for job in "${FULL_DISK_JOBS[@]}"; do
		prepare "$job"
		pages=$(pages_needed)
		for ((point = 0; point < FULL_DISKS; point++)); do
			on_disk_with $(((point * pages + RANDOM % pages) / FULL_DISKS))
			expect_status 1 gpu-stack "${JOB[@]}" --repo disk/victim
			expect_contains "$output" "No space left on device" "Make room"
			diff <(tree_state "$START/public") <(tree_state disk/victim/public)
			expect_usable disk/victim
			mount -o remount,size=64m disk
			expect_next_run_finishes disk/victim
		done
	done
}
