#!/bin/bash
# gpu-stack audit, and what the repository's page and fleet show of it.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/advisories.sh"
source "$TOP/tests/lib/as-is.sh"
source "$TOP/tests/lib/doctor.sh"
source "$TOP/tests/lib/release.sh"

readonly OLD=580.82.07 FIX=580.95.05 CVE=CVE-2025-23282

# add REPO DOWNLOAD [OPTION...]
add() {
	[[ -e $SHARED/downloads/$2 ]] || "$TOP/tests/fixtures/stand-ins.py" "$SHARED/downloads" "$2"
	gpu-stack build --repo "$1" --accept-license "${@:3}" "$SHARED/downloads/$2" >/dev/null
}

add_driver() {
	add "$1" "NVIDIA-Linux-x86_64-$2.run" "${@:3}"
}

# import ID DATE ROW...: into ./repo.
import() {
	make_bulletin bulletins "$@"
	gpu-stack audit --repo repo --import bulletins >/dev/null
}

# "bare" offers the old driver, "old" also has the bulletin, and "fixed" offers only the fix.
set_up() {
	repo_create bare
	add_driver bare $OLD
	cp -a bare repo
	import 5703 2025-10-09 $CVE:7.0:$FIX CVE-2025-23280:7.8:$FIX
	mv repo old
	repo_create fixed
	gpu-stack audit --repo fixed --import bulletins
	add_driver fixed $FIX
}

# node NAME INSTALLED [LOADED [TOOLKIT]]: writes NAME.json.
node() {
	make_host "$1" ubuntu 22.04 5.15.0-25-generic "$H100"
	host_driver "$1" "$2"
	[[ -z ${3:-} ]] || host_load "$1" "$3"
	[[ -z ${4:-} ]] || host_stack "$1" "$4"
	report "$1"
}

report() {
	gpu-doctor check --root "$1" --json >"$1.json" || (($? == 1 || $? == 3))
}

without_messages() {
	"$@" 2>/dev/null
}

# section TITLE: of the text in $output.
section() {
	sed -n "/^$1\$/,/^\$/p" <<<"$output"
}

# Prints the text of an HTML file as a parser sees it, with a line for each piece.
html_text() {
	/usr/bin/python3 - "$1" <<-'EOF'
		import html.parser, sys
		parser = html.parser.HTMLParser()
		parser.handle_data = lambda text: print(text.strip())
		parser.feed(open(sys.argv[1]).read())
	EOF
}

test_the_old_driver_is_reported_and_its_fix_is_not() {
	cp -a "$SHARED/old" repo
	expect_status 1 gpu-stack audit --repo repo
	expect_equal "$(section Affected)" "Affected
  driver $OLD, in stable
    2 CVEs: CVE-2025-23280 (7.8), $CVE (7.0)
    Fixed in $FIX. No release with every fix is published."

	add_driver repo $FIX --channel testing
	expect_status 1 gpu-stack audit --repo repo
	expect_contains "$output" "The fix is not in stable, but testing has $FIX."
	expect_contains "$(html_text repo/public/index.html)" "The fix is not in stable, but testing has $FIX."
	expect_status 1 gpu-stack audit --repo repo --channel testing
	expect_contains "$output" "The fix is published: testing has $FIX."
	expect_equal "$(section "Not affected")" $'Not affected\n'"  driver $FIX, in testing"
	expect_status 1 gpu-stack audit --repo repo --channel testing --json
	expect_contains "$output" '"score": 7.8,'
	expect_fact '.releases[] | "\(.version) \(.security) \([.cves[].cve] | join(",")) \(.published_fix.version)"' \
		"$FIX not-affected  null
$OLD affected CVE-2025-23280,$CVE $FIX"

	gpu-stack promote --repo repo
	gpu-stack remove --repo repo "gpu-stack-driver-580=$OLD"
	expect_status 0 gpu-stack audit --repo repo
	expect_lacks "$output" $CVE
	# The first snapshot was published before any bulletin came.
	expect_status 1 gpu-stack audit --repo repo --snapshot 1
	expect_contains "$(section Affected)" "driver $OLD, in snapshot 1"
	expect_contains "$output" "The fix is not in snapshot 1, but stable has $FIX."
}

test_the_age_is_of_today_and_the_page_has_only_the_date() {
	expect_status 0 with_clock "@2025-10-19 12:00:00" gpu-stack audit --repo "$SHARED/fixed"
	expect_contains "$output" "as of 2025-10-09, 10 days old."
	expect_contains "$output" "Cannot tell for toolkits"
	output=$(html_text "$SHARED/old/public/index.html")
	expect_contains "$output" $'\n'"NVIDIA's bulletins are as of 2025-10-09."$'\n'
	expect_contains "$output" "© NVIDIA Corporation"
	expect_contains "$output" $'\n'$OLD$'\nvulnerable\n'
	expect_lacks "$(html_text "$SHARED/fixed/public/index.html")" vulnerable
}

test_without_bulletins_it_cannot_tell() {
	node one $OLD $OLD
	expect_status 1 gpu-stack audit --repo "$SHARED/bare" one.json
	expect_contains "$output" "cannot tell"
	expect_contains "$output" "--import product-security"
	expect_status 1 without_messages gpu-stack audit --repo "$SHARED/bare" --json one.json
	expect_fact '[.affected, .releases[].security, .hosts[].security] | tojson' \
		'[null,"no-bulletins","no-bulletins"]'
	expect_status 0 gpu-stack fleet --repo "$SHARED/bare" one.json
	expect_contains "$output" "Cannot tell what is affected"
	expect_contains "$(html_text "$SHARED/bare/public/index.html")" "Cannot tell what is affected"
}

test_hosts_are_judged_by_what_is_loaded() {
	cp -a "$SHARED/fixed" repo
	node finished $FIX $FIX 13.1.0
	node going-back $OLD $FIX
	import 5755 2026-01-20 CVE-2025-33228:7.3:13.1
	expect_status 0 gpu-stack audit --repo repo finished.json
	expect_status 1 gpu-stack audit --repo repo finished.json going-back.json
	expect_contains "$(section Affected)" "Installed, and loaded at the next boot: going-back"

	node rebooting $FIX $OLD
	node unloaded $OLD
	node developer $FIX $FIX 12.9.1
	node waiting $OLD $OLD
	expect_status 1 gpu-stack audit --repo repo ./*.json
	expect_contains "$output" "driver $OLD, on 4 hosts"
	expect_contains "$output" "Hosts: going-back, rebooting, unloaded, waiting"
	expect_contains "$output" $'only a reboot is missing: rebooting\n'
	local affected command
	affected=$(section Affected)

	expect_status 0 gpu-stack fleet --repo repo ./*.json
	expect_same "$(section Affected)" "$affected"
	expect_equal "$(awk '$1 == "unloaded" { print $NF; exit }' <<<"$output")" affected
	for command in audit fleet; do
		output=$(gpu-stack $command --repo repo --json ./*.json) || [[ $command == audit ]]
		expect_fact '.hosts[] | "\(.host) \(.security) \(.fixes | join(", "))."' \
			"developer affected toolkit 13.1.0 (not published).
finished not-affected .
going-back affected driver $FIX (in stable).
rebooting affected driver $FIX (installed; reboot).
unloaded affected driver $FIX (in stable).
waiting affected driver $FIX (in stable)."
	done
	expect_status 0 gpu-stack fleet --repo repo --csv unloaded.json
	expect_contains "$output" ",lags,security,affected_releases,fixes,cves,worst_bulletin,bulletins_date"
	expect_contains "$output" ",affected,driver $OLD,driver $FIX (in stable),\"CVE-2025-23280, $CVE\","
}

test_a_report_of_the_first_release_is_judged() {
	node earlier $FIX $OLD
	with_release gpu-doctor check --root earlier --json >earlier.json || (($? == 1 || $? == 3))
	expect_status 1 gpu-stack audit --repo "$SHARED/fixed" earlier.json
	expect_contains "$(section Affected)" "only a reboot is missing: earlier"
}

test_a_pattern_without_reports_is_no_host() {
	expect_status 1 gpu-stack audit --repo "$SHARED/fixed" reportz/*.json
	expect_contains "$output" "no report matches reportz/*.json"
	expect_lacks "$output" "on 1 host"
}

test_unknown_is_not_fine() {
	cp -a "$SHARED/fixed" repo
	import 5755 2026-01-20 CVE-2025-33228:7.3:13.1
	node omitted 560.35.03 560.35.03
	node good $FIX $FIX 13.1.0
	jq '.host.name = "vague" | .toolkits[0].version = null' good.json >vague.json
	jq '.host.name = "odd" | .driver.loaded = "999-beta"' good.json >odd.json
	jq '.host.name = "wsl" | .host.place = "wsl"' good.json >wsl.json
	expect_status 0 gpu-stack audit --repo repo ./*.json
	expect_contains "$(section Unknown)" $'driver 560.35.03, on 1 host\n    Bulletins that omit its branch: 5703'
	: >down.json
	expect_status 1 gpu-stack audit --repo repo good.json down.json
	expect_contains "$output" "down.json: it is empty"
	expect_status 1 without_messages gpu-stack audit --repo repo --json ./*.json
	expect_fact '[.hosts[] | select(.security == "unknown").host] | join(" ")' "down odd omitted vague wsl"

	make_bulletin bulletins 5800 2026-02-01 "CVE-2026-0001:5.5:soon:Linux(R580):Tesla"
	expect_status 1 gpu-stack audit --repo repo --import bulletins
	expect_status 0 gpu-stack audit --repo repo
	expect_contains "$(section Unknown)" "driver $FIX, in stable"$'\n    Bulletins that were not understood: 5800'
	expect_lacks "$output" "Not affected"
	expect_contains "$(html_text repo/public/index.html)" $FIX$'\nmay be vulnerable\n'
}

test_copies_say_the_same_of_what_they_hold() {
	local origin
	cp -a "$SHARED/fixed" repo
	add repo "${REPO_DOWNLOADS[cuda]}"
	add repo "${REPO_DOWNLOADS[cuda9]}"
	add repo "${REPO_DOWNLOADS[cudnn5]}"
	import 5755 2026-01-20 CVE-2025-33228:7.3:9.0
	expect_status 1 gpu-stack audit --repo repo
	expect_contains "$output" "Not judged: add-ons."
	expect_contains "$(section Affected)" "toolkit 8.0.27, in stable"
	origin=$(section Affected)

	gpu-stack bundle --repo repo all.tar
	gpu-stack mirror --repo replica --key repo/public/gpu-stack.asc all.tar
	expect_status 1 gpu-stack audit --repo replica
	expect_same "$(section Affected)" "$origin"
	gpu-stack bundle --repo repo --stack 9.2 part.tar
	gpu-stack mirror --repo site --key repo/public/gpu-stack.asc part.tar
	expect_status 0 gpu-stack audit --repo site
	expect_contains "$(section "Not affected")" "toolkit 9.2.148, in stable"
	expect_lacks "$output" "Not judged"

	make_deb other.deb other 1.0-1
	add_as_is repo other.deb
	expect_status 1 gpu-stack audit --repo repo
	expect_contains "$output" "Not judged: add-ons, as-is packages."
	expect_contains "$(html_text repo/public/index.html)" "Not judged: add-ons, as-is packages."
}

test_a_title_stays_text() {
	local title=$'=cmd("x"),<script>alert(1)</script> \'&amp; {{url}} \e[2J\e]0;x\a\xc2\x9b end'
	cp -a "$SHARED/bare" repo
	node one $OLD $OLD
	TITLE=$title import 5703 2025-10-09 $CVE:7.0:$FIX
	expect_status 1 gpu-stack audit --repo repo one.json
	echo "$output" >audit.txt
	gpu-stack fleet --repo repo one.json >fleet.txt
	gpu-stack fleet --repo repo --csv one.json >fleet.csv
	gpu-stack fleet --repo repo --html one.json >fleet.html
	gpu-stack fleet --repo repo --json one.json >fleet.json
	/usr/bin/python3 - "${title%% $'\e'*}" <<-'EOF'
		import csv, html.parser, json, sys
		start = sys.argv[1]
		def is_title(text):
		    return start in text and text.endswith(" end") and text.isprintable()
		for name in "audit.txt", "fleet.txt":
		    lines = open(name).read().split("\n")
		    assert any(map(is_title, lines)) and all(line.isprintable() for line in lines), lines
		row, = csv.DictReader(open("fleet.csv", newline=""))
		assert row["worst_bulletin"].startswith("'=") and is_title(row["worst_bulletin"]), row
		assert row["bulletins_date"] == "2025-10-09", row
		assert is_title(json.load(open("fleet.json"))["audit"]["bulletins"][0]["title"])
		for name, scripts in ("fleet.html", 0), ("repo/public/index.html", 1):
		    tags, texts = [], []
		    parser = html.parser.HTMLParser()
		    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
		    parser.handle_data = texts.append
		    parser.feed(open(name).read())
		    assert tags.count("script") == scripts and any(map(is_title, texts)), (name, texts)
	EOF
}

test_many_cves_and_hosts_stay_readable() {
	cp -a "$SHARED/old" repo
	import 5800 2026-02-01 CVE-2026-{1001..1040}:5.5:580.126.09
	node model $OLD $OLD
	/usr/bin/python3 - $FIX <<-'EOF'
		import json, sys
		report = json.load(open("model.json"))
		for number in range(500):
		    report["host"]["name"] = f"node{number}"
		    if number == 300:
		        report["driver"].update(version=sys.argv[1], loaded=sys.argv[1])
		    json.dump(report, open(f"node{number}.json", "w"))
	EOF
	expect_status 1 gpu-stack audit --repo repo node*.json
	expect_contains "$output" "42 CVEs: CVE-2025-23280 (7.8) before $FIX, $CVE (7.0) before $FIX," "and the 40 of $FIX"
	expect_contains "$output" "node7 and 292 more"
	expect_equal "$(grep -o 'CVE-2026-[0-9]*' <<<"$output" | sort -u | wc -l)" 40
	expect_equal "$(awk 'NR >= 40 || length > 100' <<<"$output")" ""
	expect_status 1 gpu-stack audit --repo repo --json node*.json
	expect_fact '.releases[] | "\(.cves | length) \(.hosts | length)"' $'40 200\n42 300'
}

# expect_plan DRIVER: for board.json.
expect_plan() {
	output=$(with_clock "@2025-12-01 12:00:00" gpu-stack fleet --repo repo --json board.json)
	expect_fact '.hosts[0].planned_driver' "$1"
}

test_the_plan_prefers_the_fix_even_if_that_needs_a_download() {
	cp -a "$SHARED/bare" repo
	add repo "fabricmanager-linux-x86_64-$OLD-archive.tar.xz"
	add_driver repo $FIX
	make_host board ubuntu 22.04 5.15.0-25-generic "$A100"
	host_pci board 10de 1af1 068000
	report board
	expect_plan $OLD
	import 5703 2025-10-09 $CVE:7.0:$FIX
	expect_plan $FIX
	expect_fact '.missing_downloads[0]' "fabricmanager-linux-x86_64-$FIX-archive.tar.xz"
	# A later bulletin, which affects both, does not make them equal again.
	import 5800 2026-02-01 CVE-2026-0001:5.5:580.126.09
	expect_plan $FIX
}

test_the_plan_takes_a_second_stack_for_the_hosts_that_can_run_the_fix() {
	local stacks='[.hosts[].planned_stack] | join(" ")'
	cp -a "$SHARED/fixed" repo
	add repo cuda_12.9.1_575.57.08_linux.run
	add repo "cuda_13.0.2_${FIX}_linux.run"
	node hopper $FIX $FIX
	make_host volta ubuntu 22.04 5.15.0-25-generic "$TESLA_V100"
	report volta
	output=$(gpu-stack fleet --repo repo --json hopper.json volta.json)
	expect_fact "$stacks" "12.9.1 12.9.1"
	import 5661 2025-09-23 CVE-2025-23248:3.3:13.0
	output=$(gpu-stack fleet --repo repo --json hopper.json volta.json)
	expect_fact "$stacks" "13.0.2 12.9.1"
}

test_options_that_do_not_go_together() {
	local options
	for options in "--import x --json" "--import x --channel testing" "--import x y.json" --dry-run \
		"--channel testing --snapshot 1"; do
		# shellcheck disable=SC2086
		expect_status 2 gpu-stack audit --repo "$SHARED/old" $options
	done
}

run_tests "$@"
