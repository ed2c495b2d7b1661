#!/bin/bash
# 400 moves of the driver with a seeded fault, and the stories of tests/e2e under the other managers.
# shellcheck source=tests/lib/moves.sh
source "$(dirname "$0")/../lib/moves.sh"
# shellcheck source=tests/helpers/moves/stories.sh
source "$RIG/stories.sh"

test_seeded_faults() {
	run_seeds {1..300}
}

test_seeded_faults_with_prebuilt_modules() {
	run_seeds {1000..1099}
}

for_each_manager full_disk_costs_no_driver dnf zypper
for_each_manager driver_that_builds_for_no_kernel_is_no_success apt zypper
for_each_manager followed_update_that_does_not_build_is_left_out dnf zypper
for_each_manager withdrawn_driver_stays_when_the_new_one_does_not_build dnf zypper
for_each_manager cut_off_build_costs_no_module dnf zypper
for_each_manager hang_up_during_the_build_costs_no_module apt zypper
for_each_manager holds_outlast_a_hang_up_and_a_power_cut apt dnf
for_each_manager unpublished_fabric_manager_is_named dnf zypper
for_each_manager going_back_to_the_loaded_driver_needs_no_reboot dnf zypper
for_each_manager modules_are_built_once_for_each_kernel dnf zypper
for_each_manager two_moves_wait_for_each_other dnf zypper
for_each_manager next_run_waits_for_what_a_killed_one_left_running apt dnf zypper
for_each_manager way_back_needs_no_repository dnf zypper
for_each_manager damaged_driver_is_repaired dnf zypper
for_each_manager direct_install_keeps_the_old_modules dnf zypper
for_each_manager hung_build_ends_at_its_time_limit dnf zypper

run_tests "$@"
