#!/bin/bash
# The parts of an HGX board on every way to a driver: upgrades, going back, failures and migrate.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/nvswitch.sh"

test_an_h100_board_under_apt() {
	a_stack_brings_the_parts_and_they_move_together apt h100
}

test_a_b200_board_under_dnf() {
	a_stack_brings_the_parts_and_they_move_together dnf b200
}

test_zypper_is_told_what_to_name() {
	local names
	board_host zypper b200
	read -ra names < <(sed -n 's/^ *sudo zypper install //p' <<<"$output")
	client_install "${names[@]}"
	expect_parts "$START" fabricmanager nscq
	expect_services "$START"
}

an_upgrade_follows_only_as_far_as_the_parts() {
	board_host "$1" b200
	driver --install --follow
	expect_parts "$START" fabricmanager nscq
	client_upgrade
	expect_parts "$START" fabricmanager nscq
	publish_next
	# The first brings the catalog.
	client_upgrade
	client_upgrade
	expect_parts "$NEXT" fabricmanager nscq
}
for_each_manager an_upgrade_follows_only_as_far_as_the_parts apt dnf zypper

nscq_comes_with_a_move_and_does_not_bar_the_way_back() {
	board_host "$1" h100
	driver --install "$BARE"
	expect_parts "$BARE" fabricmanager
	expect_status 0 driver
	expect_contains "$output" "cards need: gpu-stack-driver-580-nscq."
	expect_parts "$START" fabricmanager nscq
	mv repo/public away
	expect_status 0 driver "$BARE"
	expect_contains "$output" "without NSCQ"
	expect_parts "$BARE" fabricmanager
	driver "$START"
	expect_parts "$START" fabricmanager nscq

	echo "== and from the repository"
	mv away repo/public
	in_root rm -r /var/lib/gpu-stack/previous
	driver "$BARE"
	expect_parts "$BARE" fabricmanager
}
for_each_manager nscq_comes_with_a_move_and_does_not_bar_the_way_back apt dnf zypper

# Our module is built and then cannot be installed, so the switch fails after the packages came.
break_the_switch_to() {
	in_root tee "/etc/dkms/nvidia-$1.conf" >/dev/null <<<'POST_INSTALL=../../../../../../tmp/undo'
	in_root tee /tmp/undo >/dev/null <<-END
		#!/bin/sh
		! grep -qs $1 /usr/share/gpu-stack/installed/* || find /lib/modules/ -name nvidia.ko -delete
	END
	in_root chmod +x /tmp/undo
}

a_failed_move_takes_its_new_parts_back() {
	board_host "$1" b200
	driver --install "$BARE"
	client_run remove gpu-stack-nvlsm
	break_the_switch_to "$START"
	expect_refusal driver "$START"
	expect_contains "$output" "Going back to driver $BARE"
	in_root rm "/etc/dkms/nvidia-$START.conf"
	driver "$START"
	expect_parts "$START" fabricmanager nscq
}
for_each_manager a_failed_move_takes_its_new_parts_back apt dnf

imex_comes_where_the_site_lists_its_nodes() {
	board_host "$1" h100 full
	in_root sh -c 'mkdir /etc/nvidia-imex && echo 192.0.2.1 >/etc/nvidia-imex/nodes_config.cfg'
	driver "$START"
	client_install gpu-stack-driver-580
	expect_parts "$START" fabricmanager imex nscq
	expect_refusal driver "$BARE"
	expect_contains "$output" "no gpu-stack-driver-570-imex $BARE, which this machine's cards need"
	driver
	expect_parts "$NEXT" fabricmanager imex nscq
}
for_each_manager imex_comes_where_the_site_lists_its_nodes apt dnf

test_apt_does_not_trade_the_fabric_manager_for_another_branch() {
	board_host apt h100
	driver --install "$BARE"
	expect_refusal client_install gpu-stack-driver-580{,-open-dkms}="$START-*"
	expect_contains "$output" "Add gpu-stack-driver-580-fabricmanager to the command"
	client_install gpu-stack-driver-580{,-open-dkms,-fabricmanager}="$START-*"
	expect_parts "$START" fabricmanager nscq
}

test_apt_says_when_the_parts_cannot_come() {
	board_host apt b200
	in_root dpkg --purge libibumad3
	in_root tee /etc/apt/preferences.d/site <<<$'Package: libibumad3\nPin: version *\nPin-Priority: -1'
	expect_error client_install gpu-stack-12.9
	expect_contains "$output" "then run 'sudo gpu-doctor driver --install'"
	client_is_clean
	client_upgrade
	give_libibumad
	driver --install
	expect_parts "$START" fabricmanager nscq
}

test_apt_fetches_what_the_parts_need_from_the_distribution() {
	board_host apt b200
	in_root dpkg --purge libibumad3
	in_root sh -ec 'cd /tmp
		dpkg-deb --field umad.deb >Packages
		stat -c "Size: %s" umad.deb >>Packages
		printf "%s\n" "Filename: ./umad.deb" "SHA256: $(sha256sum <umad.deb | cut -c -64)" >>Packages
		echo "deb [trusted=yes] file:/tmp ./" >/etc/apt/sources.list.d/distribution.list'
	client_refresh
	client_install gpu-stack-12.9
	expect_parts "$START" fabricmanager nscq
	expect_equal "$(client_packages libibumad3)" "libibumad3 1"
	client_remove gpu-stack-12.9
	expect_parts "$START" fabricmanager nscq
}

migrate_replaces_their_parts() {
	local theirs
	board_host "$1" b200
	add_foreign driver "$BARE"
	add_foreign fabric "$BARE"
	theirs=$(client_packages)
	driver "$LACKING"
	expect_refusal in_root gpu-doctor migrate --apply
	expect_contains "$output" "no fabric manager $LACKING, which this machine's cards need"
	driver "$START"
	in_root gpu-doctor migrate --apply
	expect_parts "$START" fabricmanager imex nscq
	expect_services "$START"
	in_root gpu-doctor migrate --undo
	expect_same "$(client_packages)" "$theirs"
	expect_contains "$(in_root cat /opt/nvidia/nvlsm/sbin/nvlsm)" foreign
	client_is_clean
}
for_each_manager migrate_replaces_their_parts apt dnf

run_tests "$@"
