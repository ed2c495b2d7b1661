#!/bin/bash
# Snapshots, rollback, remove, channels and prune.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/repo.sh"
source "$TOP/tests/lib/release.sh"

set_up() {
	repo_make_downloads
	repo_add base cuda cudnn5
	repo_add base cudnn6
}

copy_base() {
	cp -a "$SHARED/base" repo
}

readonly PATCH=cuda_8.0.27.1_linux.run

# add_patch CHANNEL
add_patch() {
	"$TOP/tests/fixtures/stand-ins.py" . "$PATCH"
	in_repo build --channel "$1" --accept-license "$PATCH"
}

cudnns() {
	repo_packages repo | matching -oE 'cudnn[0-9] ' | tr -d '\n'
}

apt_accepts_repo() {
	apt_accepts "file:$PWD/repo/public$1" repo/public/gpu-stack.gpg "${@:2}"
}

test_apt_follows_a_rollback_even_when_the_clock_went_back() {
	copy_base
	apt_accepts_repo "" gpu-stack-8.0-cudnn6
	SOURCE_DATE_EPOCH=1000000000 gpu-stack rollback --repo repo
	expect_equal "$(cudnns)" "cudnn5 "
	apt_accepts_repo "" gpu-stack-8.0-cudnn5
	expect_status 100 apt_accepts_repo "" gpu-stack-8.0-cudnn6
	# The catalog goes forward, or clients would keep the one that offers cuDNN 6.
	expect_contains "$(repo_packages repo | grep catalog)" "-3"
}

test_rollbacks_go_further_back_and_can_be_undone() {
	copy_base
	repo_add repo cudnn7
	gpu-stack rollback --repo repo
	gpu-stack rollback --repo repo
	expect_equal "$(cudnns)" "cudnn5 "
	expect_status 1 gpu-stack rollback --repo repo
	gpu-stack rollback --repo repo 3
	expect_equal "$(cudnns)" "cudnn5 cudnn6 cudnn7 "
	expect_equal "$(gpu-stack snapshot --repo repo --json | jq -c '.snapshots[-1] | [.number, .action, .current]')" \
		'[6,"rollback to 3",true]'
}

test_a_snapshot_copies_no_package_and_can_be_pinned() {
	copy_base
	gpu-stack snapshot --repo repo paper 1
	expect_equal "$(find repo/public -name 'gpu-stack-8.0-runtime*' -type f | wc -l)" 2
	apt_accepts_repo /snapshots/paper gpu-stack-8.0-cudnn5
	expect_status 100 apt_accepts_repo /snapshots/paper gpu-stack-8.0-cudnn6
	expect_status 1 gpu-stack snapshot --repo repo paper 2
	for name in ../up 7 stable '<b>' .hidden; do
		expect_status 2 gpu-stack snapshot --repo repo "$name"
	done
}

test_removing_an_addon_plans_its_stack_again() {
	copy_base
	gpu-stack remove --repo repo gpu-stack-8.0-cudnn5 gpu-stack-8.0-cudnn6-dev=6.0.21
	expect_equal "$(cudnns)" ""
	apt_accepts_repo "" gpu-stack-8.0-toolkit
	expect_lacks "$(dpkg-deb -f apt-home/got/*.deb Depends)" cudnn
	gpu-stack remove --repo repo --undo gpu-stack-8.0-cudnn5
	expect_equal "$(cudnns)" "cudnn5 "
	expect_status 1 gpu-stack remove --repo repo gpu-stack-8.0-cudnn9
	expect_status 1 gpu-stack remove --repo repo gpu-doctor
}

test_removing_a_stack_takes_its_parts_and_addons() {
	copy_base
	gpu-stack remove --repo repo gpu-stack-8.0
	expect_lacks "$(repo_packages repo)" gpu-stack-8.0
	gpu-stack remove --repo repo --undo gpu-stack-8.0
	expect_equal "$(cudnns)" "cudnn5 cudnn6 "
}

test_a_waiting_download_is_removed_by_its_name() {
	local stray=cudnn-10.0-linux-x64-v7.4.2.24.tgz
	copy_base
	"$TOP/tests/fixtures/stand-ins.py" . "$stray"
	gpu-stack build --repo repo --accept-license "$stray"
	repo_add repo driver
	expect_contains "$output" "$stray is for CUDA 10.0"
	gpu-stack remove --repo repo "./$stray"
	repo_add repo cudnn7
	expect_lacks "$output" "$stray"
	expect_status 1 gpu-stack remove --repo repo "$stray"
	expect_untouched repo "--published" gpu-stack remove --repo repo "${REPO_DOWNLOADS[cudnn5]}"
}

test_a_patch_is_removed_by_its_name_and_leaves_the_stack() {
	copy_base
	add_patch stable
	expect_contains "$output" "This replaces what was published in stable: gpu-stack-8.0 8.0.27 (by 8.0.27.1)"
	expect_lacks "$output" "takes away"
	in_repo remove --published "$PATCH"
	expect_contains "$output" "the download $PATCH leaves stable"
	expect_lacks "$output" "brings back"
	expect_contains "$(repo_packages repo)" "gpu-stack-8.0-runtime 8.0.27-1"
	expect_equal "$(cudnns)" "cudnn5 cudnn6 "
	in_repo remove --undo gpu-stack-8.0
	expect_contains "$(repo_packages repo)" "gpu-stack-8.0-runtime 8.0.27.1-1"
}

test_a_patched_stack_is_removed_whole() {
	copy_base
	add_patch stable
	in_repo remove gpu-stack-8.0
	expect_equal "$(offered stable)" "driver-361 "
	expect_lacks "$(repo_packages repo)" gpu-stack-8.0
	in_repo remove --undo gpu-stack-8.0
	expect_contains "$(repo_packages repo)" "gpu-stack-8.0-runtime 8.0.27.1-1"
}

test_two_downloads_of_one_name_are_told_apart() {
	local version
	copy_base
	for version in 367.27 375.26; do
		"$TOP/tests/fixtures/stand-ins.py" . "NVIDIA-Linux-x86_64-$version.run"
		mv NVIDIA-*.run driver.run
		in_repo build --accept-license driver.run
	done
	expect_untouched repo "$(sha256sum <driver.run | cut -c -64) gpu-stack-driver-375=375.26" \
		gpu-stack remove --repo repo --published driver.run
	in_repo remove --published "$(sha256sum <driver.run | cut -c -64)"
	expect_equal "$(offered stable)" "cudnn5 cudnn6 driver-361 driver-367 "
}

test_a_bundled_driver_stays_removed() {
	copy_base
	gpu-stack remove --repo repo gpu-stack-driver-361
	repo_add repo cuda
	expect_contains "$output" "gpu-stack-driver-361=361.62 stays removed"
	"$TOP/tests/fixtures/stand-ins.py" . NVIDIA-Linux-x86_64-361.62.run
	in_repo build --accept-license NVIDIA-*
	expect_contains "$output" "gpu-stack-driver-361=361.62 stays removed"
	expect_lacks "$(repo_packages repo)" driver-361
}

test_promote_gives_stable_the_tested_packages() {
	copy_base
	repo_add repo --channel=testing cudnn7
	expect_equal "$(cudnns)" "cudnn5 cudnn6 "
	apt_accepts_repo /testing gpu-stack-8.0-cudnn7
	gpu-stack promote --repo repo
	expect_same "$(repo_packages repo)" "$(repo_packages repo --channel testing)"
	gpu-stack rollback --repo repo
	expect_equal "$(cudnns)" "cudnn5 cudnn6 "
}

test_promote_keeps_what_stable_gained_meanwhile() {
	copy_base
	repo_add repo --channel=testing cudnn7
	repo_add repo driver
	gpu-stack promote --repo repo
	expect_equal "$(repo_packages repo | grep -cE '(cudnn7|driver-535) ')" 2
	gpu-stack verify --repo repo
}

test_prune_spares_what_a_snapshot_uses() {
	copy_base
	gpu-stack snapshot --repo repo paper 1
	gpu-stack remove --repo repo gpu-stack-8.0-cudnn5 gpu-stack-8.0-cudnn6
	gpu-stack prune --repo repo
	apt_accepts_repo /snapshots/2 gpu-stack-8.0-cudnn6
	gpu-stack prune --repo repo --keep 1
	expect_equal "$(find repo -name '*cudnn6*' -o -name 2 -o -name 2.json)" ""
	expect_status 1 gpu-stack remove --repo repo --undo gpu-stack-8.0-cudnn6
	expect_contains "$output" "was pruned"
	apt_accepts_repo /snapshots/paper 'gpu-stack-8.0.*'
	gpu-stack rollback --repo repo paper
	repo_add repo cudnn7
	expect_equal "$(cudnns)" "cudnn5 cudnn7 "
	gpu-stack verify --repo repo
}

test_dry_runs_change_nothing() {
	local before words
	copy_base
	repo_add repo --channel=testing cudnn7
	before=$(tree_state repo)
	for words in rollback promote "remove gpu-stack-8.0" "prune --keep 0" "snapshot paper" \
		"key import $(shared_key second)" "bundle repo/all.tar" "push repo/copy"; do
		# shellcheck disable=SC2086
		expect_status 0 gpu-stack $words --repo repo --dry-run
		expect_contains "${output,,}" would
		expect_same "$(tree_state repo)" "$before"
	done
}

# offered CHANNEL: its cuDNNs and drivers, on one line.
offered() {
	repo_packages repo --channel "$1" | matching -oE '(cudnn[0-9]|driver-[0-9]+) ' | tr -d '\n'
}

# in_repo ARGUMENT...: runs gpu-stack, and leaves what it printed in $output.
in_repo() {
	expect_status 0 gpu-stack "$@" --repo repo
}

test_a_removal_or_rollback_on_testing_costs_stable_nothing_else() {
	copy_base
	repo_add repo --channel=testing cudnn7
	repo_add repo driver
	cp -a repo other
	in_repo remove --channel testing gpu-stack-8.0-cudnn5
	in_repo promote
	expect_equal "$(offered stable)" "cudnn6 cudnn7 driver-361 driver-535 "
	expect_contains "$output" "This takes away from stable: gpu-stack-8.0-cudnn5 5.1.5"

	rm -r repo
	mv other repo
	repo_add repo --channel=testing cudnn7
	expect_contains "$(offered testing)" driver-535
	in_repo rollback --channel testing
	in_repo promote
	expect_equal "$(offered stable)" "cudnn5 cudnn6 cudnn7 driver-361 driver-535 "
}

test_a_removal_from_testing_outlasts_a_publish_to_stable() {
	copy_base
	repo_add repo --channel=testing cudnn6
	in_repo remove --channel testing gpu-stack-8.0-cudnn5
	repo_add repo driver
	in_repo prune --keep 0
	repo_add repo --channel=testing cudnn7
	expect_equal "$(offered testing)" "cudnn6 cudnn7 driver-361 driver-535 "
}

test_what_stable_rolled_back_returns_only_when_asked() {
	copy_base
	repo_add repo --channel=testing cudnn7
	in_repo promote
	in_repo rollback
	in_repo key import "$(shared_key second)"
	in_repo prune --keep 0
	in_repo promote
	expect_contains "$output" "gpu-stack-8.0-cudnn7=7.1.4 stays out of stable"
	expect_contains "$output" "Nothing changed"
	cp -a repo other
	repo_add repo --channel=testing cudnn7
	expect_contains "$output" "gpu-stack-8.0-cudnn7=7.1.4 was taken from stable, and the next promote brings it back"
	in_repo promote
	expect_contains "$output" "This brings back what was removed from stable: gpu-stack-8.0-cudnn7 7.1.4."
	expect_status 0 gpu-stack remove --repo other --undo gpu-stack-8.0-cudnn7
	expect_contains "$output" "This brings back what was removed from stable: gpu-stack-8.0-cudnn7 7.1.4."
}

test_clients_upgrade_to_what_is_promoted() {
	local installed
	copy_base
	repo_add repo --channel=testing cudnn7
	in_repo remove gpu-stack-8.0-cudnn6
	in_repo remove --undo gpu-stack-8.0-cudnn6
	installed=$(repo_packages repo | awk '$1 == "gpu-stack-8.0-toolkit" { print $2 }')
	in_repo promote
	expect_contains "$output" "takes a new release, since clients may have release ${installed#*-}"
	apt_accepts_repo "" gpu-stack-8.0-toolkit
	dpkg --compare-versions "$(dpkg-deb -f apt-home/got/*.deb Version)" gt "$installed"
	expect_contains "$(dpkg-deb -f apt-home/got/*.deb Depends)" cudnn7
	in_repo promote
	expect_equal "${output%%$'\n'*}" "Nothing changed: stable stays at snapshot 6."
}

test_the_commands_in_notes_can_be_pasted() {
	copy_base
	repo_add repo --channel=testing cudnn7
	in_repo remove --channel testing gpu-stack-driver-361
	repo_add repo --channel=testing cuda
	sh -c "$(grep 'stays removed' <<<"$output" | cut -d '`' -f 2)"
	in_repo remove gpu-stack-8.0-cudnn5
	in_repo promote
	sh -c "$(grep 'stays removed' <<<"$output" | cut -d '`' -f 2)"
	expect_equal "$(offered stable)" "cudnn5 cudnn6 cudnn7 driver-361 "
}

# expect_choices STABLE TESTING: $output offers two commands, after which stable offers these.
expect_choices() {
	local commands expected
	commands=$(grep '^ *gpu-stack .*--prefer' <<<"$output")
	mv repo conflicted
	for expected; do
		cp -a conflicted repo
		bash -c "${commands%%$'\n'*}"
		in_repo promote
		expect_equal "$(offered stable)" "$expected"
		commands=${commands#*$'\n'}
		rm -r repo
	done
}

test_a_conflict_changes_nothing_and_both_choices_can_be_pasted() {
	local before message=$'it\'s "$HOME"\t`id`'
	copy_base
	repo_add repo --channel=testing cudnn6
	in_repo remove --channel testing gpu-stack-8.0
	repo_add repo cudnn7
	before=$(tree_state repo)
	expect_status 1 gpu-stack promote --repo repo --message "$message"
	expect_contains "$output" "gpu-stack-8.0-cudnn7=7.1.4: stable offers it, and testing took away its toolkit"
	expect_same "$(tree_state repo)" "$before"
	expect_choices "cudnn5 cudnn6 cudnn7 driver-361 " "driver-361 "

	mv conflicted repo
	expect_status 1 gpu-stack build --repo repo --channel testing --accept-license --message "$message" \
		-- "$(repo_download driver)"
	bash -c "$(grep -e '--prefer testing' <<<"$output")"
	expect_equal "$(offered testing)" "driver-361 driver-535 "
	expect_equal "$(gpu-stack snapshot --repo repo --json | jq -r '.snapshots[-1].message')" "$message"
}

test_an_addon_that_lost_a_conflict_does_not_wait_in_stable() {
	copy_base
	repo_add repo --channel=testing cudnn7
	in_repo remove gpu-stack-8.0
	in_repo promote --prefer stable
	in_repo remove --undo gpu-stack-8.0
	expect_equal "$(offered stable)" "cudnn5 cudnn6 driver-361 "
}

test_a_patch_conflicts_with_the_removal_of_its_stack() {
	local kept="cudnn5 cudnn6 driver-361 " gone="driver-361 "
	copy_base
	add_patch testing
	in_repo remove gpu-stack-8.0
	expect_status 1 gpu-stack promote --repo repo
	expect_contains "$output" "testing has it in place of gpu-stack-8.0-cuda=8.0.27, which stable took away"
	expect_choices "$gone" "$kept"

	rm -r conflicted
	copy_base
	repo_add repo --channel=testing cudnn6
	in_repo remove --channel testing gpu-stack-8.0
	add_patch stable
	expect_status 1 gpu-stack promote --repo repo
	expect_choices "$kept" "$gone"
}

test_an_addon_of_several_toolkits_is_merged_for_each() {
	local removes adds
	"$TOP/tests/fixtures/stand-ins.py" first cuda_12.1.1_linux.run cudnn-linux-x86_64-9.14.0.64_cuda12-archive.tar.xz
	"$TOP/tests/fixtures/stand-ins.py" second cuda_12.4.1_linux.run
	for removes in stable testing; do
		[[ $removes == stable ]] && adds=testing || adds=stable
		rm -rf repo
		repo_create repo
		in_repo build --accept-license first
		in_repo build --channel testing first
		in_repo build --channel "$adds" --accept-license second
		in_repo remove --channel "$removes" gpu-stack-12.1-cudnn9
		in_repo promote
		expect_equal "$(repo_packages repo | grep 'cudnn9 ')" "gpu-stack-12.4-cudnn9 9.14.0-1"
	done
}

test_a_bundled_driver_and_its_toolkit_are_merged_apart() {
	copy_base
	in_repo remove gpu-stack-driver-361
	repo_add repo --channel=testing cudnn6
	in_repo remove --undo --channel testing gpu-stack-driver-361
	in_repo remove gpu-stack-8.0
	in_repo promote
	expect_equal "$(offered stable)" "driver-361 "
	in_repo remove --undo gpu-stack-8.0
	expect_equal "$(offered stable)" "cudnn5 cudnn6 driver-361 "
}

# A recipe that gives cuDNN other content, and a file that changes gpu-doctor's package.
write_lab_specs() {
	mkdir -p specs/client
	printf 'extends: cudnn\neach-package: {section: science}\n' >specs/cudnn.yaml
	echo '# of the lab' | cat - "$TOP/specs/client/doctor.conf" >specs/client/doctor.conf
}

test_promote_keeps_a_release_that_stable_rebuilt() {
	copy_base
	repo_add repo --channel=testing cudnn7
	write_lab_specs
	repo_add repo --specs=specs cudnn5
	expect_contains "$output" "  + gpu-stack-8.0-cudnn5 5.1.5-2"$'\n'
	expect_contains "$output" "This replaces what was published in stable: gpu-stack-8.0-cudnn5 5.1.5 (release 1 by 2)"
	expect_lacks "$output" "  - "
	in_repo promote
	expect_contains "$(repo_packages repo)" "gpu-stack-8.0-cudnn5 5.1.5-2"
	expect_contains "$(offered stable)" cudnn7
}

test_the_first_build_to_testing_lists_only_what_is_new() {
	copy_base
	repo_add repo --channel=testing driver
	expect_equal "$(grep '^  [-+] ' <<<"$output" | cut -d ' ' -f 3,4)" $'+ gpu-stack-catalog\n+ gpu-stack-driver-535'
	expect_contains "$output" "Published snapshot 3 to testing."
}

test_a_snapshot_has_its_author_and_message() {
	local message=$'for Zoë\n\e[2J'
	copy_base
	SUDO_USER=ada repo_add repo --channel=testing "--message=$message" cudnn7
	SUDO_USER='' in_repo promote --message tested
	in_repo promote --message again
	expect_contains "$output" "the message is not recorded"
	SUDO_USER=$'b\xff' in_repo remove gpu-stack-8.0-cudnn7 --message crashes
	SUDO_USER=cy in_repo rollback
	expect_equal "$(gpu-stack snapshot --repo repo --json | jq -c '[.snapshots[2:][] | .author, .message]')" \
		'["ada","for Zoë\n\u001b[2J","'"$(id -un)"'","tested","b�","crashes","cy",null]'
	in_repo snapshot
	expect_contains "$output" 'by ada: for Zoë\x0a\x1b[2J'$'\n'
	for message in $'\xff' "$(printf '%501s' long)"; do
		expect_status 2 gpu-stack rollback --repo repo --message "$message"
		expect_contains "$output" "--message must be UTF-8 text of up to 500 characters"
	done
}

test_a_lost_specs_folder_stops_only_what_plans_downloads() {
	local words before
	copy_base
	write_lab_specs
	repo_add repo --specs=specs cudnn5
	repo_add repo --channel=testing cudnn7
	rm -r specs
	before=$(repo_packages repo | grep -v catalog)
	in_repo promote
	expect_same "$(repo_packages repo)" "$(repo_packages repo --channel testing)"
	GPU_STACK_SPECS=$PWD/specs in_repo rollback
	expect_contains "$output" "the --specs folder $PWD/specs is missing; using the repository's copy"
	expect_same "$(repo_packages repo | grep -v catalog)" "$before"
	for words in "snapshot paper" "prune --keep 1" verify "bundle all.tar" "key import $(shared_key second)"; do
		# shellcheck disable=SC2086
		in_repo $words
	done
	before=$(tree_state repo)
	for words in "build $(repo_download driver)" "remove gpu-stack-8.0-cudnn5" "key retire"; do
		# shellcheck disable=SC2086
		expect_status 1 gpu-stack $words --repo repo
		expect_contains "$output" "--specs $PWD/specs, which is missing"
	done
	expect_status 1 gpu-stack rollback --repo repo --specs mistyped paper
	expect_contains "$output" "cannot read $PWD/mistyped"
	expect_same "$(tree_state repo)" "$before"
}

publish_with_format_1() {
	mkdir specs
	repo_add repo --specs=specs cuda cudnn5
	repo_add repo --channel=testing cudnn7
	in_repo promote
	in_repo rollback
	repo_add repo driver
	in_repo remove --channel testing gpu-stack-8.0-cudnn5
}

test_a_repository_of_format_1_gets_a_base_from_its_snapshots() {
	with_release publish_with_format_1
	expect_equal "$(gpu-stack snapshot --repo repo --json | jq -c '.snapshots[0] | [.author, .message]')" '[null,null]'
	in_repo prune --keep 0
	in_repo promote
	expect_equal "$(offered stable)" "driver-361 driver-535 "
}

remove_what_stable_adds_later() {
	repo_add repo cuda
	repo_add repo --channel=testing cudnn5
	in_repo remove --channel testing gpu-stack-8.0-cudnn5
	repo_add repo cudnn5
}

test_a_doubtful_removal_in_format_1_is_a_conflict() {
	with_release remove_what_stable_adds_later
	expect_status 1 gpu-stack promote --repo repo
	expect_contains "$output" "gpu-stack-8.0-cudnn5=5.1.5: stable added it, and testing took it away"
	expect_choices "cudnn5 driver-361 " "driver-361 "
}

test_a_repository_of_format_1_rolls_back_without_its_specs() {
	mkdir specs
	with_release repo_add repo --specs=specs cuda
	with_release repo_add repo cudnn5
	rmdir specs
	in_repo rollback
	expect_contains "$output" "an earlier gpu-stack kept no copy"
	expect_equal "$(offered stable)" "driver-361 "
}

run_tests "$@"
