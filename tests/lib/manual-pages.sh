# shellcheck shell=bash
# Reads the commands out of the manual's pages. Source it after harness.sh.

manual_pages() {
	(cd "$TOP" && printf '%s\n' README.md docs/*.md) | nonempty
}

# page_commands PAGE: a line for each command, with its block's number and its heading, tab-separated.
page_commands() {
	awk -v OFS='\t' '
		/^```/ { inside = !inside; language = inside ? substr($0, 4) : ""; block += inside; next }
		!inside && sub(/^#+ /, "") { heading = $0 }
		language !~ /^(sh|console|kickstart|dockerfile)$/ { next }
		{ while (sub(/\\$/, "") && (getline continuation) > 0) $0 = $0 continuation }
		!NF || /^# / { next }
		language == "console" && !sub(/^\$ /, "") { next }
		language == "kickstart" && /^%/ { next }
		language == "dockerfile" {
			if ($1 == "FROM")
				next
			if ($1 == "ADD")
				$0 = "curl -fsSO " $2 " --output-dir " $3
			sub(/^ENV /, "export ")
			sub(/^RUN /, "")
		}
		{ print block, heading, $0 }' "$TOP/$1"
}

# page_transcript PAGE: what the page's console blocks show as printed.
page_transcript() {
	awk '/^```/ { inside = /^```console$/; next } inside && !/^\$ /' "$TOP/$1"
}

# page_unlabelled_lines PAGE: the lines of the blocks that name no language.
page_unlabelled_lines() {
	awk '/^```/ { inside = !inside; unlabelled = inside && /^```$/; next } unlabelled' "$TOP/$1"
}

# write_blocks FOLDER: makes a script of each block in the lines of page_commands. It shows each
# command and ends at the first that fails. A block that starts with #! is a script as it stands.
write_blocks() {
	local block command script first
	mkdir -p "$1"
	while IFS=$'\t' read -r block _ command; do
		printf -v script '%s/%02d' "$1" "$block"
		if [[ ! -e $script ]]; then
			install -m 755 /dev/null "$script"
			first=$command
			[[ $first == '#!'* ]] || printf '#!/bin/bash --login\nset -o pipefail\n' >"$script"
		fi
		if [[ $first == '#!'* ]]; then
			printf '%s\n' "$command"
		else
			# `set -e` would pass over a failure on the left of &&.
			printf '%s\n' "echo '\$' ${command@Q} >&2" "$command" '(exit $?) || exit'
		fi >>"$script"
	done
}
