#!/bin/bash
# Which driver both playbooks take while the repository changes, and the forms that their lists may have.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/cluster.sh
source "$TOP/tests/lib/cluster.sh"

readonly LATER=535.274.02 STALE="may be stale. Add -e gpu_stack_refresh=true"

# site [OPTION...]
site() {
	on_head "$(playbook site "gpu_stack_url: 'file:///srv/gpu/public', gpu_stack_driver: 535" "$@")"
}

# upgrade [OPTION...]
upgrade() {
	on_head "$(playbook upgrade-driver "gpu_stack_driver: 535, gpu_stack_slurm: false" "$@")"
}

# publish_later [OPTION...]
publish_later() {
	"$TOP/tests/fixtures/quick-drivers.py" later "$LATER"
	gpu-stack build --repo repo --accept-license "$@" later
}

# publish_export VERSION
publish_export() {
	in_root gpu-doctor module --export "/mnt/$1" --driver "$1" --module open
	gpu-stack build --repo repo "mnt/$1"
}

branch_never_downgrades() {
	cluster_create driver "$1" gpu1
	own_repository
	publish_later --channel testing
	in_root sh -ec "sh $SETUP --channel testing; gpu-doctor driver 535 --module open; reboot"

	echo "== the host goes back to stable"
	expect_status 0 site
	expect_contains "$output" "gpu1: keeps $LATER"
	expect_lacks "$(in_root gpu-doctor check --json | jq .repository)" testing
	expect_node gpu1 "$LATER" open
	expect_status 0 site
	expect_contains "$output" " changed=0 "

	echo "== its release is promoted, and withdrawn again"
	gpu-stack promote --repo repo
	in_root sh "$SETUP"
	gpu-stack rollback --repo repo
	events
	expect_status 0 upgrade
	expect_contains "$output" "gpu1: keeps $LATER"
	expect_lacks "$output" "Could not match"
	expect_equal "$(events)" ""

	echo "== a release that is named in full"
	expect_status 0 upgrade -e "gpu_stack_driver=$UPDATE"
	expect_node gpu1 "$UPDATE" open
}
for_each_manager branch_never_downgrades apt dnf

look_ahead_says_that_it_may_be_stale() {
	cluster_create driver "$1" gpu1
	own_repository
	publish_later
	expect_status 0 upgrade --check
	expect_contains "$output" "gpu1: goes from $FIRST to $UPDATE (" "$STALE"
	expect_lacks "$output" "Could not match"
	expect_status 2 upgrade --check -e "gpu_stack_driver=$LATER"
	expect_contains "$output" "has no open driver $LATER" "$STALE"
	expect_status 0 upgrade --check -e gpu_stack_refresh=true
	expect_contains "$output" "gpu1: goes from $FIRST to $LATER\""
	expect_node gpu1 "$FIRST" open
}
for_each_manager look_ahead_says_that_it_may_be_stale apt dnf

prebuilt_node_takes_dkms_only_if_asked() {
	local refusal="gpu1 cannot take driver $UPDATE: it uses prebuilt modules"
	cluster_create driver "$1" gpu1
	own_repository
	[[ $1 == apt ]] || root_provide kernels kernel-uname-r
	publish_export "$FIRST"
	in_root sh -ec "sh $SETUP --modules prebuilt; gpu-doctor driver $FIRST --module open; sh $SETUP --modules auto; reboot"
	events
	expect_status 2 upgrade
	expect_contains "$output" "$refusal"
	expect_status 2 site -e "gpu_stack_driver=$UPDATE"
	expect_contains "$output" "$refusal"
	expect_equal "$(events)" ""
	expect_status 0 site
	expect_contains "$(client_packages)" "gpu-stack-driver-535-open-prebuilt $FIRST"
	expect_status 0 upgrade --check -e gpu_stack_modules=dkms
	expect_contains "$output" "gpu1: goes from $FIRST to $UPDATE"

	echo "== once the modules are published"
	publish_export "$UPDATE"
	expect_status 0 upgrade
	expect_contains "$(client_packages)" "gpu-stack-driver-535-open-prebuilt $UPDATE"
}
for_each_manager prebuilt_node_takes_dkms_only_if_asked apt dnf

test_a_list_may_be_one_value_or_have_commas() {
	cluster_create driver apt gpu1
	expect_status 0 site -e "gpu_stack_driver=$FIRST gpu_stack_versions=12.2 gpu_stack_addons=docs" \
		-e "gpu_stack_driver_parts=docs,graphics gpu_stack_ignore=no-gpu,secure-boot gpu_stack_test=false"
	expect_contains "$(client_packages)" gpu-stack-12.2-docs gpu-stack-driver-535-{docs,graphics}

	echo "== a number, where the repository has a series that YAML reads as the same"
	echo "stack 12.20 12.20.0" | in_root tee -a /usr/share/gpu-stack/catalog
	expect_status 2 site -e '{gpu_stack_absent_versions: 12.20}'
	expect_contains "$output" "The repository has CUDA 12.20, which YAML reads as 12.2"
	expect_status 0 site -e "gpu_stack_driver=$FIRST gpu_stack_absent_versions=9.2,12.2 gpu_stack_test=false" \
		-e "gpu_stack_absent_packages=gpu-stack-driver-535-docs gpu_stack_packages=gpu-stack-driver-535-graphics"
	expect_equal "$(client_packages 'gpu-stack-(12|.*docs)')" ""
}

run_tests "$@"
