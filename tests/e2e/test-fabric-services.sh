#!/bin/bash
# The packages of the fabric manager, NSCQ, IMEX and nvlsm, and what their units start on each board.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/client.sh"
source "$TOP/tests/lib/boards.sh"

readonly OLD=550.163.01 NEW=580.95.05 UNIT=nvidia-fabricmanager.service
readonly MANAGER_LINE="start nv-fabricmanager -c /usr/share/nvidia/nvswitch/fabricmanager.cfg"
readonly NVLSM_LINE="start nvlsm -F /usr/share/nvidia/nvlsm/nvlsm.conf -B \
--pid_file /run/nvidia-fabricmanager/nvlsm.pid -g $BRIDGE_GUID"
readonly MODULE_LINES=$'modprobe mlx5_ib\nmodprobe ib_umad'
readonly B200_START="$MODULE_LINES
$NVLSM_LINE
ready nvlsm
$MANAGER_LINE -g $BRIDGE_GUID"

set_up() {
	publish_quick_drivers repo "$OLD" "$NEW"
	publish_downloads repo {fabricmanager,libnvidia_nscq}-linux-x86_64-{"$OLD","$NEW"}-archive.tar.xz \
		{"nvidia-imex-linux-x86_64-$OLD","imex-linux-x86_64-$NEW"}-archive.tar.xz \
		nvlsm-linux-x86_64-2025.06.6-archive.tar.xz
}

# unpacked BRANCH: a root with the files of that branch's parts and nvlsm, in which daemons stay.
unpacked() {
	client_root apt "$SHARED/repo" 2330
	in_root bash -ec 'touch /tmp/daemons-stay
		for deb in $(find /srv/gpu/public/deb/ | grep -E "($1-(fabricmanager|imex)|nvlsm)_.*deb$"); do
			dpkg-deb --fsys-tarfile "$deb" | tar -xC / --keep-directory-symlink
		done' bash "$1"
}

test_an_h100_board_starts_the_fabric_manager_alone() {
	local version
	for version in "$OLD" "$NEW"; do
		ROOT_NAME=$version unpacked "${version%%.*}"
		h100_board
		network_adapter
		load_board "$version"
		expect_equal "$(start_units "$UNIT")" "$UNIT: started"
		expect_equal "$(board_log)" "$MANAGER_LINE"
	done
}

test_a_b200_board_starts_nvlsm_first_and_stops_it_last() {
	unpacked 580
	b200_board
	load_board "$NEW"
	expect_status 0 with_units "start-unit $UNIT; start-unit --stop $UNIT; start-unit $UNIT"
	expect_equal "$(grep -c ": started" <<<"$output")" 2
	expect_equal "$(board_log)" "$B200_START"$'\nstop nv-fabricmanager\nstop nvlsm\n'"$B200_START"
	echo "== the PID files and the socket of daemons that were killed are no obstacle"
	expect_status 0 with_units "echo 1 | tee /run/nvidia-fabricmanager/*.pid; start-unit $UNIT $UNIT"
	expect_contains "$output" $'started\nThe fabric manager is already running.'
	expect_equal "$(board_log)" "$B200_START"
}

test_a_port_that_comes_late_or_has_no_link() {
	local adapters=$BRIDGE.2/infiniband
	unpacked 580
	b200_board
	load_board "$NEW"
	echo "3: Disabled" >"$ROOT/host$adapters/mlx5_3/ports/1/phys_state"
	start_units "$UNIT"
	expect_contains "$(board_log)" "$MANAGER_LINE -g ${BRIDGE_GUID%2}3"
	rm -r "$ROOT/host$BRIDGE.3/infiniband"
	mv "$ROOT/host$adapters" "$ROOT/changes/tmp/late"
	ln -s /tmp/adapters "$ROOT/host$adapters"
	# Time passes only once this start's nvlsm runs.
	in_root sh -ec 'rm /run/nvidia-fabricmanager/nvlsm.pid
		echo "[ -e /tmp/adapters ] || mv /tmp/late /tmp/adapters
		[ ! -e /run/nvidia-fabricmanager/nvlsm.pid ] || /bin/sleep 1" >/tmp/while-sleeping'
	expect_equal "$(start_units "$UNIT")" "$UNIT: started"
	expect_equal "$(board_log)" "$B200_START"
}

# expect_failed_start PREPARATION MESSAGE LOG
expect_failed_start() {
	expect_status 0 with_units "$1; start-unit $UNIT; rm -f /tmp/fail-* /tmp/crash-* /tmp/while-sleeping"
	expect_contains "$output" "$2"
	expect_contains "$output" "$UNIT: failed"
	expect_equal "$(board_log)" "$3"
}

test_a_failure_at_each_step_is_named_and_leaves_nothing_running() {
	local nvlsm=/opt/nvidia/nvlsm/sbin/nvlsm
	unpacked 580
	b200_board
	load_board "$OLD"
	expect_failed_start : "is for driver $NEW, but another is loaded" ""
	load_board "$NEW"
	expect_failed_start "mv $nvlsm /tmp" "Install gpu-stack-nvlsm" ""
	expect_failed_start "mv /tmp/nvlsm $nvlsm; touch /tmp/fail-ib_umad" "module ib_umad" "$MODULE_LINES"
	expect_failed_start "touch /tmp/fail-nvlsm" "nvlsm did not start" "$MODULE_LINES"$'\n'"$NVLSM_LINE"
	expect_failed_start "touch /tmp/crash-nvlsm; echo /bin/sleep 0.1 >/tmp/while-sleeping" \
		"nvlsm has stopped" "$MODULE_LINES"$'\n'"$NVLSM_LINE"
	expect_failed_start "touch /tmp/fail-nv-fabricmanager" "on port $BRIDGE_GUID" "$B200_START"$'\nstop nvlsm'
	rm -r "$ROOT/host$BRIDGE".[23]/infiniband
	expect_failed_start "touch /tmp/while-sleeping" "no port of the NVLink bridge (0000:ab:00.0 " "$MODULE_LINES"
}

test_a_host_without_switches_starts_nothing() {
	local function skipped="$UNIT: skipped"
	unpacked 580
	network_adapter
	load_board "$NEW"
	expect_equal "$(start_units gpu-stack-nvlink-bridge.service "$UNIT")" \
		$'gpu-stack-nvlink-bridge.service: started\n'"$skipped"
	echo "== nor does one that hands its bridge to a guest"
	b200_board
	for function in 0 1 2 3; do
		host_link "$ROOT/host" "$BRIDGE.$function/driver" ../../drivers/vfio-pci
	done
	expect_equal "$(start_units "$UNIT")" "$skipped"
	expect_equal "$(board_log)" ""
}

test_imex_starts_once_its_domain_is_listed() {
	local imex=nvidia-imex.service nodes=/etc/nvidia-imex/nodes_config.cfg
	unpacked 580
	load_board "$NEW"
	expect_equal "$(with_units "start-unit $imex; touch $nodes; start-unit $imex
		echo 192.0.2.1 >$nodes; start-unit $imex; rm /dev/nvidiactl; start-unit $imex" | cut -d ' ' -f 2 | xargs)" \
		"skipped skipped started skipped"
	expect_equal "$(board_log)" "start nvidia-imex -c /etc/nvidia-imex/config.cfg"
}

test_systemd_accepts_the_units() {
	local branch deb
	for branch in 550 580; do
		for deb in $(find "$SHARED/repo/public/deb/" | grep -E "$branch(|-fabricmanager|-imex)_.*deb$"); do
			dpkg-deb -x "$deb" "$branch"
		done
		cp /lib/systemd/system/*.target "$branch/lib/systemd/system"
		expect_status 0 systemd-analyze verify --man=no --root "$branch" "$UNIT" nvidia-imex.service
		expect_no_match -E 'fabric|imex|nvlink' <<<"$output"
		[[ -L $branch/lib/systemd/system/multi-user.target.wants/$UNIT ]]
	done
}

# foreign NAME VERSION [DEPENDENCY]: installs another packager's empty package.
foreign() {
	if [[ $MANAGER == apt ]]; then
		printf '%s\n' "Package: $1" "Version: $2" 'Architecture: all' 'Maintainer: none' \
			'Description: stand-in' ${3:+"Depends: $3"} | in_root sh -ec 'mkdir -p /tmp/deb/DEBIAN
			cat >/tmp/deb/DEBIAN/control && dpkg-deb -b /tmp/deb /tmp/a.deb && dpkg -i /tmp/a.deb'
	else
		printf '%s\n' "Name: $1" "Version: $2" 'Release: 1' 'Summary: stand-in' 'License: none' \
			${3:+"Requires: $3"} %description %files | in_root sh -ec 'cat >/tmp/a.spec
			OMP_NUM_THREADS=1 rpmbuild --quiet -bb --define "_topdir /tmp/$1" /tmp/a.spec
			rpm -i "/tmp/$1"/RPMS/*/*.rpm' sh "$1"
	fi
}

installed_and_moved() {
	local file options settings=(/usr/share/nvidia/{nvswitch/fabricmanager.cfg,nvlsm/nvlsm.conf} /etc/nvidia-imex/config.cfg)
	client_create "$1" "$SHARED/repo" 2330
	expect_refusal client_install gpu-stack-nvlsm
	give_libibumad
	foreign libnvidia-nscq-550 "$OLD"
	foreign nvidia-imex-550 "$OLD"
	foreign nvlsm 2025.03.1
	in_root gpu-doctor driver 550 --module open --yes
	client_replace gpu-stack-driver-550-{open-dkms,fabricmanager,nscq,imex} gpu-stack-nvlsm
	expect_equal "$(client_packages 'libnvidia|nvidia|nvlsm')" ""
	foreign monitor 1 libnvidia-nscq
	for file in "${settings[@]}"; do
		in_root sh -c 'echo "# the site" >>"$1"' sh "$file"
	done

	echo "== a move keeps the site's settings, and starts nothing under the old driver"
	load_board "$OLD"
	in_root sh -ec 'mkdir -p /run/systemd/system; rm /usr/sbin/policy-rc.d
		printf "#!/bin/sh\necho \"\$*\" >>/tmp/systemctl\n" >/usr/bin/systemctl; chmod +x /usr/bin/systemctl'
	in_root gpu-doctor driver 580 --yes </dev/null
	[[ $1 != apt ]] || client_run purge gpu-stack-driver-550-{fabricmanager,imex}
	expect_driver "$NEW" open
	expect_equal "$(client_packages 'monitor|gpu-stack-driver-[0-9]+-(fab|nscq|imex)' | xargs)" \
		"$(echo gpu-stack-driver-580-{fabricmanager,imex,nscq}" $NEW") monitor 1"
	for file in "${settings[@]}"; do
		expect_equal "$(in_root tail -n 1 "$file")" "# the site"
	done
	expect_contains "$(in_root ldconfig -p)" libnvidia-nscq.so.2
	expect_no_match -E '(start|stop).*(fabric|imex)' <(in_root cat /tmp/systemctl)

	echo "== a first install under its own driver starts the service, and a second does not"
	load_board "$NEW"
	if [[ $1 == apt ]]; then
		in_root dpkg --purge gpu-stack-driver-580-fabricmanager
		options=(install --reinstall)
	else
		in_root rpm -e gpu-stack-driver-580-fabricmanager
		options=(reinstall)
	fi
	client_install gpu-stack-driver-580-fabricmanager
	client_run "${options[@]}" gpu-stack-driver-580-fabricmanager
	expect_equal "$(in_root grep fabric /tmp/systemctl)" "start --no-block $UNIT"
	client_is_clean
}
for_each_manager installed_and_moved apt dnf

run_tests "$@"
