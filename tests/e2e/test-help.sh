#!/bin/bash
# The manual pages and the completions are drawn from --help: none may lose a command or an option.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"

commands_of() {
	"$1" --help | awk '/^  [a-z]+  / { print $1 }' | nonempty
}

options_of() {
	"$@" --help | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '--[a-z-]+' | grep -vx -- --help | sort
}

# offered SHELL LINE: the words that the shell shows or inserts when Tab is pressed after LINE.
offered() {
	"$TOP/tests/helpers/completion/press-tab.py" "$1" "$TOP/specs/completion" "$2" | grep -oE '[^ =]+' | sort -u
}

expect_offered() {
	expect_equal "$(comm -13 <(offered "$1" "$2") <(nonempty <<<"$3" | sort))" ""
}

test_the_manual_pages_have_every_option() {
	local program command option section
	for program in gpu-stack gpu-doctor; do
		MANWIDTH=200 man --warnings -l "$TOP/build/man/$program.1" 2>warnings | col -bx >page
		expect_equal "$(<warnings)" ""
		for command in $(commands_of "$program"); do
			section=$(awk -v name="   $command" '/^(   )?[^ ]/ { inside = $0 == name } inside' page)
			expect_contains "$section" "$program $command"
			for option in $(options_of "$program" "$command"); do
				expect_contains "$section" " $option"
			done
		done
	done
}

test_the_recipe_page_renders() {
	expect_status 0 man --warnings -l "$TOP/build/man/gpu-stack-recipe.5"
	expect_contains "$output" "DOWNLOAD RECIPES"
	expect_lacks "$output" warning:
}

completes_commands_and_options() {
	expect_offered "$1" "gpu-stack " "$(commands_of gpu-stack)"
	expect_offered "$1" "gpu-doctor " "$(commands_of gpu-doctor)"
	expect_offered "$1" "gpu-stack build --" "$(options_of gpu-stack build)"
	expect_offered "$1" "gpu-doctor check --" "$(options_of gpu-doctor check)"
	touch cuda_8.0.27_linux.run
	expect_offered "$1" "gpu-stack inspect cud" cuda_8.0.27_linux.run
	expect_offered "$1" "gpu-stack build --compression " $'gzip\nxz'
}

test_bash_completes_commands_and_options() {
	completes_commands_and_options bash
}

test_zsh_completes_commands_and_options() {
	completes_commands_and_options zsh
}

run_tests "$@"
