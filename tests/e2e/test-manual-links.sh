#!/bin/bash
# Checks that whatever names a page of the manual, or a heading on one, leads there.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/manual-pages.sh
source "$TOP/tests/lib/manual-pages.sh"

# prose PAGE: its lines outside the code blocks.
prose() {
	awk '/^```/ { inside = !inside; next } !inside' "$1"
}

# Prints PAGE#ANCHOR for each heading, with the anchor that GitHub gives it.
anchors() {
	local page
	for page in $(manual_pages); do
		prose "$page" | sed -En "/^#+ / { s/^#+ //; s/[^[:alnum:] _-]//g; y/ /-/; s|.*|$page#\L&|p }"
	done
}

test_every_link_leads_to_a_file_and_a_heading() {
	local known page link file broken=()
	cd "$TOP" || return
	known=$'\n'$(anchors)$'\n'
	for page in $(manual_pages); do
		for link in $(prose "$page" | matching -oP '\]\(\K(?!https?:)[^)]+'); do
			file=${link%%#*}
			[[ -z $file || $page != docs/* ]] || file=docs/$file
			file=${file:-$page}
			[[ -e $file && ($link != *#* || $known == *$'\n'"$file#${link#*#}"$'\n'*) ]] ||
				broken+=("$page: $link")
		done
	done
	expect_equal "$(printf '%s\n' "${broken[@]}")" ""
}

test_every_page_that_the_source_names_exists() {
	local page
	cd "$TOP" || return
	{
		grep -rIohP 'docs/\K[a-z0-9.-]+\.md' builder repo specs debian Makefile
		grep -ohP '\*\K[a-z0-9.-]+\.md' docs/man/*.md
	} | sort -u | while read -r page; do
		[[ -e docs/$page ]] || fail "there is no docs/$page"
	done
}

test_the_readme_lists_every_page_and_they_are_at_most_30() {
	cd "$TOP" || return
	local pages=(docs/*.md)
	expect_same "$(grep '^|' README.md | grep -oP '\(\Kdocs/[^)]+' | sort)" "$(printf '%s\n' "${pages[@]}" | sort)"
	((${#pages[@]} <= 30)) || fail "the manual has ${#pages[@]} pages: add to one that is there"
}

run_tests "$@"
