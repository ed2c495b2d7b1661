# shellcheck shell=bash disable=SC2154,SC2016
# Particular moves, each with its one right result. They take a package manager, and need lib/moves.sh.

readonly LATER=$UPDATE/proprietary OTHER_BRANCH=$NEW_BRANCH/proprietary

# publish_driver VERSION: adds it to a copy of the mirror.
publish_driver() {
	[[ -e repo ]] || cp -a "$MIRROR" repo
	MIRROR=$PWD/repo
	publish_quick_drivers repo "$1"
}

expect_upgrade_leaves() {
	online client_refresh
	upgrade
	expect_equal "$exit_status" 0
	expect_whole "$1"
}

# during_the_build FAULT: strikes when the first module is about to be assembled.
during_the_build() {
	local point
	point=$(grep -a -m 1 -o '^.*>make>.*as start' "$(clean_trace "$MANAGER" plain later)")
	strike "$1" - "$point" 1
}

full_disk_costs_no_driver() {
	use_host "$1" plain
	PADDING=60 publish_driver 550.54.14
	strike full root:30000
	doctor 550 --module proprietary
	expect_stays "$OLD"
	grep -Eiq 'room|space|free' <<<"$output"
	doctor "$FIRST"
	expect_installed "$OLD"
	doctor 550 --module proprietary
	expect_installed 550.54.14/proprietary
}

driver_that_builds_for_no_kernel_is_no_success() {
	use_host "$1" desktop
	strike build "$OLD_BRANCH"
	doctor 470
	expect_stays "$OLD"
	builds | nonempty
	expect_upgrade_leaves "$OLD"
}

followed_update_that_does_not_build_is_left_out() {
	use_host "$1" plain follow
	in_root touch "/tmp/fail-$UPDATE"
	upgrade
	builds | nonempty
	expect_contains "$output" "$UPDATE"
	JUDGED=driver expect_whole "$OLD"
	expect_upgrade_leaves "$OLD"

	publish_driver 535.274.02
	expect_upgrade_leaves 535.274.02/proprietary
}

withdrawn_driver_stays_when_the_new_one_does_not_build() {
	use_host "$1" withdrawn
	strike build "$NEW_BRANCH"
	doctor 580 --module open
	expect_stays "$OLD"
	builds | nonempty
}

cut_off_build_costs_no_module() {
	use_host "$1" plain
	during_the_build power
	doctor "$UPDATE" --module proprietary
	expect_equal "$exit_status" 137
	expect_whole "$OLD"
	doctor "$UPDATE" --module proprietary
	expect_installed "$LATER"
}

hang_up_during_the_build_costs_no_module() {
	use_host "$1" plain
	during_the_build hangup
	doctor "$UPDATE" --module proprietary --yes
	fault_struck
	if ((exit_status == 0)); then
		expect_whole "$LATER"
	else
		expect_whole "$OLD"
	fi
	doctor "$UPDATE" --module proprietary
	expect_installed "$LATER"
}

# The fault strikes as the package manager starts the switch. An upgrade comes before the recovery,
# and must not bring the release that the host never chose.
holds_outlast_a_hang_up_and_a_power_cut() {
	local fault point count
	point="gpu-doctor>${1/apt/apt-get} start"
	count=$(grep -a "^$point" "$(clean_trace "$1" plain earlier)" | grep -an gpu-stack-driver | tail -n 1 | cut -d : -f 1)
	for fault in hangup power; do
		use_host "$1" plain
		strike "$fault" - "$point" "$count"
		doctor "$EARLIER" --module proprietary --yes
		fault_struck
		online client_refresh
		upgrade
		expect_equal "$exit_status" 0
		expect_lacks "$(client_packages gpu-stack-driver | nonempty)" "$UPDATE"
		doctor --recover
		expect_recovered "$OLD" "$EARLIER/proprietary"
	done
}

unpublished_fabric_manager_is_named() {
	local options
	use_host "$1" withdrawn
	for options in --dry-run --yes; do
		doctor 470 --module proprietary "$options"
		expect_contains "$output" gpu-stack-driver-470-fabricmanager
		expect_lacks "$output" "Would move"
		expect_equal "$exit_status" 1
	done
	expect_stays "$OLD"
	in_root test ! -e /tmp/builds
}

going_back_to_the_loaded_driver_needs_no_reboot() {
	use_host "$1" plain
	doctor "$UPDATE" --module proprietary
	expect_contains "${output,,}" reboot
	doctor "$FIRST" --module proprietary
	expect_no_match -iE 'reboot to|(^|\. )reboot' <<<"$output"
	expect_installed "$OLD"
}

modules_are_built_once_for_each_kernel() {
	use_host "$1" plain
	doctor 580 --module proprietary
	expect_equal "$(builds | sort | xargs)" "$OLDER_KERNEL $ROOT_KERNEL"
	expect_installed "$OTHER_BRANCH"
	doctor 580 --module proprietary
	expect_installed "$OTHER_BRANCH"
	expect_equal "$(builds | wc -l)" 2

	use_host "$1" plain follow
	expect_upgrade_leaves "$LATER"
	expect_equal "$(builds | sort | xargs)" "$OLDER_KERNEL $ROOT_KERNEL"
}

# The second starts while the first builds, so the second's driver is the one that stays.
two_moves_wait_for_each_other() {
	use_host "$1" plain
	run_command online in_root sh -ec 'gpu-doctor driver "$1" --module proprietary >/tmp/first 2>&1 &
		until [ -e /tmp/builds ] || ! kill -0 $!; do sleep 0.02; done
		gpu-doctor driver "$2" --module proprietary
		wait $!' sh "$UPDATE" "$NEW_BRANCH"
	expect_installed "$OTHER_BRANCH"
	expect_contains "${output,,}" wait
	expect_contains "$(in_root tail -n 1 /tmp/first)" "Driver $UPDATE is installed and "
}

# The package manager outlives gpu-doctor, and is still at work when the command is given again.
next_run_waits_for_what_a_killed_one_left_running() {
	local script='gpu-doctor driver "$@" || exec gpu-doctor driver "$@"' point
	use_host "$1" plain
	run_command online in_root sh -ec "$script" sh "$UPDATE" --module proprietary
	point=$(grep -a -m 1 -o '^.*>depmod start' trace)
	use_host "$1" plain
	strike kill - "$point" 1
	run_command online in_root sh -ec "$script" sh "$UPDATE" --module proprietary
	fault_struck
	expect_installed "$LATER"
}

way_back_needs_no_repository() {
	use_host "$1" withdrawn
	doctor 580 --module open
	expect_installed "$NEW_BRANCH/open"
	run_command offline in_root gpu-doctor driver "$FIRST"
	expect_installed "$OLD"
}

# expect_repair SCRIPT: asking for the installed driver repairs what SCRIPT damages.
expect_repair() {
	in_root sh -ec "$1"
	expect_status 1 in_root /srv/rig/judge.py held all "$OLD"
	doctor "$FIRST"
	expect_installed "$OLD"
}

damaged_driver_is_repaired() {
	use_host "$1" plain
	expect_repair "rm \$(find /usr/lib64 /usr/lib/x86_64-linux-gnu -name libcuda.so.$FIRST)"
	expect_repair "rm \$(modinfo -k $OLDER_KERNEL -n nvidia)"
	[[ $1 != apt ]] || expect_repair 'sed -i "/^Package: gpu-stack-driver-535-dkms$/,/^Status/ {
		s/ installed$/ half-configured/ }" /var/lib/dpkg/status'
}

# No hook runs, so the libraries may change. The modules that work stay on the disk.
direct_install_keeps_the_old_modules() {
	local files kernel
	use_host "$1" plain follow
	root_bind "$MIRROR/public" /srv/gpu
	files=$(in_root find /srv/gpu/ -regextype egrep \
		-regex "/srv/gpu/$([[ $1 == apt ]] && echo deb || echo rpm)/.*driver-535(-dkms)?[-_]$UPDATE-.*" | nonempty)
	strike build "$UPDATE"
	# shellcheck disable=SC2086
	case $1 in
	apt) run_command online in_root dpkg -i $files ;;
	dnf) run_command online in_root rpm -U $files ;;
	zypper) run_command online client_install "gpu-stack-driver-535"{,-dkms}"=$UPDATE" ;;
	esac
	builds | nonempty
	for kernel in "$OLDER_KERNEL" "$ROOT_KERNEL"; do
		expect_equal "$(in_root modinfo -k "$kernel" -F version nvidia nvidia-uvm | xargs)" "$FIRST $FIRST"
	done
}

hung_build_ends_at_its_time_limit() {
	use_host "$1" plain
	in_root touch /tmp/hang
	run_command online in_root sh -ec 'status=0
		GPU_STACK_BUILD_TIMEOUT=6 timeout -s KILL 120 gpu-doctor driver "$1" || status=$?
		cat /proc/[0-9]*/cmdline 2>/dev/null | tr "\0" " " >/tmp/left
		exit "$status"' sh "$UPDATE"
	expect_stays "$OLD"
	builds | nonempty
	expect_lacks "$(in_root cat /tmp/left)" "sleep 600"
}
