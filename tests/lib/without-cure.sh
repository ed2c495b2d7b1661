# shellcheck shell=bash
# Holds reports to the list of the findings that no command cures. Source it after harness.sh.

WITHOUT_CURE=$TOP/tests/helpers/doctor/without-cure.tsv

# expect_no_unlisted_cure JSON-REPORT: a listed finding has only the commands that its row admits.
expect_no_unlisted_cure() {
	local cures
	# shellcheck disable=SC2016
	cures=$(gojq -r --rawfile list "$WITHOUT_CURE" '
		([$list | split("\n")[] | split("\t") | select(.[1]) | { (.[0]): .[1] }] | add) as $kinds
		| "^(sudo )?(dmesg [|] grep .*|gpu-doctor (test|check( --list)?)|mokutil --sb-state)$" as $shows
		| .findings[] | .id as $id | select($kinds[$id]) | .remedy | split("\n")[1:][]
		| select($kinds[$id] == "none" or (test($shows) | not)) | "\($id): \(.)"' <<<"$1")
	[[ -z $cures ]] || fail "Paste these in tests/real/test-remedies*.sh, and take them off $WITHOUT_CURE:" "$cures"
}
