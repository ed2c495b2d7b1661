# shellcheck shell=bash disable=SC2154
# The life of a host with a simulated HGX board, for any package manager. Source it after harness.sh.

# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"
# shellcheck source=tests/lib/boards.sh
source "$TOP/tests/lib/boards.sh"

# $BARE has only a fabric manager, and $LACKING only NSCQ and IMEX. The other two have every part.
readonly BARE=570.172.08 START=580.65.06 NEXT=580.82.07 LACKING=580.95.05
readonly NVLSM=2025.06.6 UNIT=nvidia-fabricmanager.service

archives() {
	local name
	for name in "${@:2}"; do
		echo "$name-linux-x86_64-$1-archive.tar.xz"
	done
}

# `first` lacks $NEXT, which `full` has. The toolkit's own driver has no parts either.
set_up() {
	local names
	((EUID == 0)) || skip "throwaway roots need root"
	publish_quick_drivers first "$BARE" "$START" "$LACKING"
	mapfile -t names < <(
		archives "$BARE" fabricmanager
		archives "$START" fabricmanager libnvidia_nscq nvidia-imex
		archives "$LACKING" libnvidia_nscq nvidia-imex
		archives "$NVLSM" nvlsm
	)
	publish_downloads first cuda_12.9.1_575.57.08_linux.run "${names[@]}"
	cp -a first full
	publish_quick_drivers full "$NEXT"
	mapfile -t names < <(archives "$NEXT" fabricmanager libnvidia_nscq nvidia-imex)
	publish_downloads full "${names[@]}"
}

# board_host MANAGER h100|b200 [REPOSITORY]: sets $BOARD, and leaves the words of setup.sh in $output.
board_host() {
	BOARD=$2
	cp -a "$SHARED/${3:-first}" repo
	client_root "$1" "$PWD/repo" "$([[ $BOARD == h100 ]] && echo "$H100" || echo 2901)"
	"${BOARD}_board"
	host_file "$ROOT/host" /proc/sys/kernel/osrelease "$ROOT_KERNEL"
	in_root mkdir -p /run/udev
	[[ $BOARD == h100 ]] || give_libibumad
	expect_status 0 in_root sh "$SETUP"
}

publish_next() {
	cp -a "$SHARED/full/." repo
}

driver() {
	in_root gpu-doctor driver --yes "$@"
}

# expect_parts VERSION PART...: that driver, with those parts and no others. A B200 has nvlsm too.
expect_parts() {
	local expected
	expected=$(
		printf "gpu-stack-driver-${1%%.*}-%s $1\n" "${@:2}"
		[[ $BOARD == h100 ]] || echo "gpu-stack-nvlsm $NVLSM"
	)
	expect_driver "$1" open
	expect_equal "$(client_packages '.*(fabricmanager|nscq|imex|nvlsm)')" "$expected"
	client_is_clean
}

# expect_services VERSION: after a boot with that driver, the board's daemons start, in their order.
expect_services() {
	local daemons=nv-fabricmanager
	[[ $BOARD == h100 ]] || daemons="nvlsm $daemons"
	load_board "$1"
	in_root touch /tmp/daemons-stay
	expect_equal "$(start_units "$UNIT")" "$UNIT: started"
	expect_equal "$(board_log | awk '$1 == "start" { print $2 }' | xargs)" "$daemons"
	expect_contains "$(in_root nv-fabricmanager --version)" "$1"
}

a_stack_brings_the_parts_and_they_move_together() {
	board_host "$1" "$2"
	expect_contains "$output" "Driver $START with open kernel modules is the choice"
	expect_status 0 client_install gpu-stack-12.9
	expect_lacks "$output" fabric-manager-missing
	expect_parts "$START" fabricmanager nscq
	expect_services "$START"

	echo "== the newest driver has no fabric manager"
	publish_next
	expect_refusal driver "$LACKING"
	expect_contains "$output" "no gpu-stack-driver-580-fabricmanager $LACKING, which this machine's cards need"
	expect_status 0 driver
	expect_parts "$NEXT" fabricmanager nscq
	expect_equal "$(start_units "$UNIT" 2>/dev/null)" "$UNIT: failed"
	expect_services "$NEXT"
}
