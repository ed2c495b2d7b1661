#!/bin/bash
# A move of the driver leaves a whole one, whatever goes wrong. tests/real has the other package
# managers and many more seeds.
# shellcheck source=tests/lib/moves.sh
source "$(dirname "$0")/../lib/moves.sh"
# shellcheck source=tests/helpers/moves/stories.sh
source "$RIG/stories.sh"

# A seed for each package manager, on a host and with a kind of move that a story below prepares too.
test_seeded_faults() {
	run_seeds 288 64 284
}

test_seeded_faults_with_prebuilt_modules() {
	run_seeds 1006
}

for_each_manager full_disk_costs_no_driver apt
for_each_manager driver_that_builds_for_no_kernel_is_no_success dnf
for_each_manager followed_update_that_does_not_build_is_left_out apt
for_each_manager withdrawn_driver_stays_when_the_new_one_does_not_build apt
for_each_manager cut_off_build_costs_no_module apt
for_each_manager hang_up_during_the_build_costs_no_module dnf
for_each_manager holds_outlast_a_hang_up_and_a_power_cut zypper
for_each_manager unpublished_fabric_manager_is_named apt
for_each_manager going_back_to_the_loaded_driver_needs_no_reboot apt
for_each_manager modules_are_built_once_for_each_kernel apt
for_each_manager two_moves_wait_for_each_other apt
for_each_manager way_back_needs_no_repository apt
for_each_manager damaged_driver_is_repaired apt
for_each_manager direct_install_keeps_the_old_modules apt
for_each_manager hung_build_ends_at_its_time_limit apt

run_tests "$@"
