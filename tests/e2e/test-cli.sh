#!/bin/bash
# Usage, defaults and the configuration file.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/repo.sh"

set_up() {
	repo_create repo
}

test_every_command_has_help_with_an_example() {
	local command
	for command in $(gpu-stack --help | awk '/^Commands:/, /^$/ { if (/^  /) print $1 }' | nonempty); do
		expect_status 0 gpu-stack "$command" --help
		expect_contains "$output" $'Example:\n  '
		expect_contains "${output#*Example:}" "gpu-stack $command"
	done
}

test_mistakes_exit_2_with_a_suggestion() {
	expect_status 2 gpu-stack
	expect_status 2 gpu-stack biuld
	expect_contains "$output" "did you mean build?"
	expect_status 2 gpu-stack build --repo r --accept-licence x
	expect_contains "$output" "did you mean --accept-license?"
	expect_status 2 gpu-stack list
	expect_contains "$output" "--repo DIR"
	expect_status 2 gpu-stack list --repo r extra
	expect_status 2 gpu-stack build --repo r
	expect_status 2 gpu-stack build --repo r --jobs 0 x
	expect_status 2 gpu-stack build --repo r --compression zstd x
	expect_status 2 gpu-stack build --repo r --channel nightly x
	expect_status 2 gpu-stack build --repo r --url "http://a/'; reboot" x
	expect_status 2 env SOURCE_DATE_EPOCH=soon gpu-stack build --repo r x
	expect_status 2 gpu-stack $'\e[2Jx'
	expect_lacks "$output" $'\e'
	[[ ! -e r ]]
}

test_a_folder_that_is_no_repository_is_left_alone() {
	mkdir plain
	expect_status 1 gpu-stack rollback --repo plain
	expect_contains "$output" "plain is not a repository"
	expect_equal "$(ls -A plain)" ""
}

test_the_command_line_beats_the_environment_which_beats_the_file() {
	echo "repo = /from-file" >conf
	expect_status 1 env GPU_STACK_CONFIG=conf gpu-stack list
	expect_contains "$output" /from-file
	expect_status 1 env GPU_STACK_CONFIG=conf GPU_STACK_REPO=/from-variable gpu-stack list
	expect_contains "$output" /from-variable
	expect_status 1 env GPU_STACK_CONFIG=conf GPU_STACK_REPO=/from-variable gpu-stack list --repo /typed
	expect_contains "$output" /typed
}

test_the_file_as_people_save_it() {
	local text
	for text in '\xef\xbb\xbfrepo=%s' '# lab\r\n\r\n  repo\t= %s \r\njobs = 2\r\n'; do
		# shellcheck disable=SC2059
		printf "$text" "$SHARED/repo" >conf
		expect_status 0 env GPU_STACK_CONFIG=conf gpu-stack key
		expect_contains "$output" signing
	done
	for text in 'rpeo = /x' 'repo = "/x"' 'repo = /x # lab' 'repo = ~/x' 'repo /x' $'jobs = 1\njobs = 2'; do
		echo "$text" >conf
		expect_status 1 env GPU_STACK_CONFIG=conf gpu-stack key
		expect_contains "$output" "conf:"
	done
}

run_tests "$@"
