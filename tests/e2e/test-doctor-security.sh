#!/bin/bash
# gpu-doctor check on vulnerable, unsupported, held and withdrawn releases. None of that refuses.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/doctor.sh"
source "$TOP/tests/lib/repo.sh"
source "$TOP/tests/lib/outside.sh"

readonly BAD=580.82.07 GOOD=580.95.05 CVE=CVE-2025-23282
readonly DRIVER_BULLETIN=("bulletins 2025-10-09" "bulletin 5703 driver 2025-10-09 2025-10-09 read Display driver"
	"advisory driver 580 $GOOD $CVE 7.0 5703" "advisory driver 570 570.195.03 $CVE 7.0 5703"
	"advisory driver 580 $GOOD CVE-2025-23300 5.5 5703")
readonly TOOLKIT_BULLETIN=("bulletins 2025-09-23" "bulletin 5661 toolkit 2025-09-23 2025-09-23 read CUDA")

# node DRIVER [DEVICE [FLAVOUR]]: that driver is ours, held and loaded.
node() {
	make_host host ubuntu 22.04 5.15.0-25-generic "${2:-$TESLA_T4}"
	host_driver host "$1" "${3:-proprietary}"
	host_load host "$1"
	host_file host /etc/apt/preferences.d/gpu-stack "Package: gpu-stack-driver-*"
}

# offer DRIVER...: with both flavours, and the bulletin about drivers.
offer() {
	local version
	host_catalog host "${DRIVER_BULLETIN[@]}"
	for version; do
		also "driver $version "{open,proprietary}
	done
}

also() {
	printf '%s\n' "$@" >>host/usr/share/gpu-stack/catalog
}

# expect_commands ID [COMMAND...]: exactly these.
expect_commands() {
	# shellcheck disable=SC2016
	expect_fact "[.findings[] | select(.id == \"$1\") | .remedy | split(\"\\n\")[1:] | join(\"; \")] | tojson" \
		"$(gojq -nc '[$ARGS.positional | join("; ")]' --args "${@:2}")"
}

expect_level() {
	expect_fact "[.findings[] | select(.id == \"$1\") | .level] | join(\" \")" "$2"
}

check_on() {
	expect_status 0 with_clock "@$1 12:00:00" gpu-doctor check --root host "${2:---json}"
}

# gauges [DAY]: leaves in $output a line for each sample, as Prometheus's own parser reads it.
gauges() {
	check_on "${1:-2025-12-01}" --prometheus
	output=$(/usr/bin/python3 -c '
import sys
from prometheus_client.parser import text_string_to_metric_families
for family in text_string_to_metric_families(sys.argv[1]):
    for sample in family.samples:
        print(sample.name[11:], *filter(None, sample.labels.values()), f"= {sample.value:.10g};")' "$output")
}

test_the_loaded_driver_is_judged() {
	node $BAD
	offer $BAD $GOOD
	expect_check 0 warn:driver-vulnerable
	expect_finding driver-vulnerable "The loaded driver, $BAD," "$CVE, CVE-2025-23300" "up to 7.0" a_id/5703
	expect_commands driver-vulnerable "sudo gpu-doctor driver $GOOD --module proprietary"
	expect_fact '.security | [.bulletins, (.releases[] | .product, .version, .status, .fixed_in)] | join(" ")' \
		"2025-10-09 driver $BAD affected $GOOD"
	expect_fact '.security.releases[0].vulnerabilities[0] | tojson' \
		'{"bulletin":"5703","cve":"'$CVE'","fixed_in":"'$GOOD'","score":7}'
	gauges
	expect_contains "$output" "healthy = 1;"
	expect_contains "$output" "vulnerabilities driver $BAD = 2;"
	expect_contains "$output" "vulnerability_score driver $BAD = 7;"
	expect_contains "$output" "bulletins_timestamp_seconds = $(date -ud 2025-10-09 +%s);"

	host_driver host $GOOD
	expect_check 3 "refuse:reboot-needed warn:driver-vulnerable"
	expect_commands driver-vulnerable "sudo reboot"

	host_load host $GOOD
	expect_clean
	expect_lacks "$output" $CVE
	gauges
	expect_contains "$output" "vulnerabilities driver $GOOD = 0;"
}

test_no_reboot_is_advised_where_it_would_not_help() {
	node $BAD
	offer $BAD $GOOD 580.65.06
	host_libraries host $GOOD
	host_file host /usr/share/gpu-stack/installed/gpu-stack-driver-580-dkms "driver $GOOD proprietary"
	expect_check 1 "refuse:driver-mismatch warn:driver-vulnerable"
	expect_commands driver-vulnerable
	host_driver host 580.65.06
	expect_check 3 "refuse:reboot-needed warn:driver-vulnerable"
	expect_commands driver-vulnerable "sudo gpu-doctor driver $GOOD --module proprietary"
}

test_a_vulnerable_driver_that_the_next_boot_loads() {
	node $GOOD
	offer $BAD $GOOD
	host_driver host $BAD
	expect_check 3 "refuse:reboot-needed warn:driver-vulnerable"
	expect_finding driver-vulnerable "Driver $BAD has" $CVE
	expect_commands driver-vulnerable "sudo gpu-doctor driver $GOOD --module proprietary"
}

test_without_a_module_the_installed_driver_is_judged() {
	node $BAD
	offer $BAD $GOOD
	rm -r host/proc/driver
	expect_check 3 "refuse:reboot-needed warn:driver-vulnerable"
	expect_finding driver-vulnerable "The installed driver, $BAD,"
}

test_the_remedy_keeps_the_flavour_the_branch_and_the_following() {
	node 570.172.08 "$TESLA_T4" open
	offer 570.172.08 570.195.03 $GOOD
	host_file host /var/lib/gpu-stack/driver format=1 follow=yes
	expect_check 0 warn:driver-vulnerable
	expect_commands driver-vulnerable "sudo gpu-doctor driver 570.195.03 --module open --follow"
}

test_a_fix_that_is_not_published() {
	node 570.172.08
	# The bulletin omits 575, so that is no fix.
	offer 570.172.08 575.64.05 $BAD
	expect_check 0 warn:driver-vulnerable
	expect_finding driver-vulnerable "administrator to publish driver 570.195.03"
	expect_commands driver-vulnerable
	also "driver $GOOD proprietary"
	expect_check 0 warn:driver-vulnerable
	expect_finding driver-vulnerable "administrator to publish driver 570.195.03"
	expect_commands driver-vulnerable "sudo gpu-doctor driver $GOOD --module proprietary"
}

test_a_fix_that_does_not_suit_the_host_is_not_advised() {
	node $BAD "$TESLA_V100"
	offer $BAD 590.48.01
	also "driver $GOOD open" "advisory driver 590 590.44.01 $CVE 7.0 5703"
	expect_check 0 warn:driver-vulnerable
	expect_finding driver-vulnerable "Driver $GOOD does not suit this host" V100
	expect_commands driver-vulnerable
}

test_a_host_with_prebuilt_modules_is_not_sent_to_a_compiler() {
	node $BAD
	echo "prebuilt $BAD proprietary" >host/usr/share/gpu-stack/installed/gpu-stack-driver-580-prebuilt
	offer $BAD $GOOD
	expect_check 0 warn:driver-vulnerable
	expect_finding driver-vulnerable "parts of driver $GOOD that this host needs: prebuilt"
	expect_commands driver-vulnerable
}

test_drivers_of_others() {
	make_host host ubuntu 22.04 5.15.0-25-generic "$TESLA_T4"
	host_libraries host $BAD
	host_module host 5.15.0-25-generic $BAD
	host_load host $BAD
	offer $GOOD
	host_deb host nvidia-driver-580 $BAD-1
	expect_check 0 warn:driver-vulnerable
	expect_finding driver-vulnerable "The fix is in driver $GOOD" "this driver's packager"
	expect_commands driver-vulnerable

	: >host/var/lib/dpkg/status
	host_runfile_driver host $BAD
	expect_check 0 warn:driver-vulnerable
	expect_finding driver-vulnerable "sudo gpu-doctor migrate --apply"

	rm -r host
	make_container host $BAD "$TESLA_T4"
	offer $GOOD
	expect_check 0 warn:driver-vulnerable
	expect_finding driver-vulnerable "this container's host"
	expect_commands driver-vulnerable
}

test_what_is_not_known_is_not_called_safe() {
	node 575.64.05
	host_catalog host "driver 575.64.05 proprietary"
	expect_clean
	expect_level vulnerability-unknown ""
	expect_fact '.security | "\(.bulletins) \(.releases[].status)"' "null no-bulletins"
	gauges
	expect_contains "$output" "vulnerability_info driver 575.64.05 no-bulletins = 1;"
	expect_lacks "$output" vulnerabilities
	expect_lacks "$output" bulletins_timestamp

	offer 575.64.05
	also "bulletin 5800 driver 2025-10-01 2025-10-01 unread Display driver"
	expect_clean
	expect_finding vulnerability-unknown "do not decide it (5703)" "not understood (5800)"
	expect_fact '.security.releases[] | [.status, .undecided[], .not_understood[]] | join(" ")' "unknown 5703 5800"
	gauges
	expect_lacks "$output" vulnerabilities

	rm host/usr/share/gpu-stack/catalog
	gauges
	expect_lacks "$output" updates_held_back
	expect_lacks "$output" stacks_withdrawn
}

test_the_driver_of_windows_is_not_judged() {
	make_wsl host
	offer $GOOD
	expect_clean
	expect_finding vulnerability-unknown "it is Windows's"
	expect_fact '.security.releases[].status' unknown
}

test_a_long_list_is_cut_only_in_the_text() {
	local number
	node $BAD
	offer $BAD
	for number in {1001..1040}; do
		also "advisory driver 580 580.126.09 CVE-2026-$number 3.3 5703"
	done
	expect_check 0 warn:driver-vulnerable
	expect_finding driver-vulnerable "42 vulnerabilities" "and 22 more" "publish driver 580.126.09"
	expect_fact '.security.releases[0].vulnerabilities | length' 42
}

test_an_install_warns_of_a_vulnerable_driver_and_goes_ahead() {
	make_host host ubuntu 22.04 5.15.0-25-generic "$TESLA_T4"
	offer $BAD $GOOD
	expect_clean --driver 580
	expect_check 0 warn:driver-vulnerable --driver $BAD
	expect_commands driver-vulnerable "sudo gpu-doctor driver --install $GOOD --module open"
	expect_fact .security null
}

test_toolkits() {
	node $GOOD
	host_stack host 12.9.0
	host_catalog host "driver $GOOD proprietary" "stack 12.9 12.9.0" "${TOOLKIT_BULLETIN[@]}" \
		"advisory toolkit - 12.9.1 CVE-2025-23247 4.4 5661"
	expect_check 0 warn:toolkit-vulnerable
	expect_finding toolkit-vulnerable "CUDA 12.9.0 in /usr/local/cuda-12.9" "administrator for CUDA 12.9.1"
	also "stack 12.9 12.9.1" "stack 13.0 13.0.2"
	expect_check 0 warn:toolkit-vulnerable
	expect_commands toolkit-vulnerable "sudo apt install --only-upgrade gpu-stack-12.9-runtime"
	also "advisory toolkit - 13.0.0 CVE-2025-23248 - 5661"
	expect_check 0 warn:toolkit-vulnerable
	expect_commands toolkit-vulnerable "sudo apt install gpu-stack-13.0"
	host_stack host 13.0.2
	expect_check 0 warn:toolkit-vulnerable
	expect_commands toolkit-vulnerable "sudo apt remove gpu-stack-12.9-runtime"

	GPU_STACK_IGNORE=toolkit-vulnerable expect_clean
	expect_level toolkit-vulnerable info
	GPU_STACK_IGNORE=toolkit-vulnerable gauges
	expect_contains "$output" "vulnerabilities toolkit 12.9.0 /usr/local/cuda-12.9 = 2;"
	expect_contains "$output" "vulnerabilities toolkit 13.0.2 /usr/local/cuda-13.0 = 0;"
}

test_no_toolkit_is_advised_that_has_dropped_the_card() {
	node $GOOD "$TESLA_V100"
	host_stack host 12.9.1
	host_catalog host "driver $GOOD proprietary" "stack 12.9 12.9.1" "stack 13.0 13.0.2" "${TOOLKIT_BULLETIN[@]}" \
		"advisory toolkit - 13.0.0 CVE-2025-23248 3.3 5661"
	expect_check 0 warn:toolkit-vulnerable
	expect_finding toolkit-vulnerable "does not support this host's cards" "ignore = toolkit-vulnerable"
	expect_commands toolkit-vulnerable
}

test_the_end_of_life_of_a_branch() {
	node 535.261.03
	host_catalog host "driver 535.261.03 proprietary"
	check_on 2026-06-30
	expect_fact '"\(.verdict) \(.security.end_of_life)"' "ok 2026-06"
	gauges 2026-06-30
	expect_contains "$output" "branch_end_of_life = 0;"
	check_on 2026-07-01
	expect_level branch-end-of-life warn
	expect_finding branch-end-of-life "535.261.03 ended in 2026-06" "administrator to publish a driver of branch"
	gauges 2026-07-01
	expect_contains "$output" "branch_end_of_life = 1;"
	also "driver 570.211.01 proprietary" "driver $GOOD proprietary"
	check_on 2026-07-01
	expect_commands branch-end-of-life "sudo gpu-doctor driver $GOOD --module proprietary"
	GPU_STACK_IGNORE=branch-end-of-life check_on 2026-07-01
	expect_fact .verdict ok
}

test_a_card_without_a_supported_branch() {
	node 470.256.02 "$TESLA_K80"
	host_catalog host "driver 470.256.02 proprietary" "driver $GOOD proprietary"
	expect_check 0 warn:branch-end-of-life
	expect_finding branch-end-of-life "No supported branch" "ignore = branch-end-of-life"
	expect_commands branch-end-of-life
}

test_a_branch_without_a_date() {
	node 455.45.01
	expect_check 0 warn:branch-end-of-life
	expect_finding branch-end-of-life "probably ended"
	rm -r host
	node 900.10
	gauges
	expect_lacks "$output" branch_end_of_life
}

test_a_release_that_is_held_back() {
	node $BAD
	host_catalog host "driver "{$BAD,590.48.01}" proprietary" "driver $GOOD open"
	gauges
	expect_contains "$output" "updates_held_back = 0;"
	also "driver $GOOD proprietary"
	expect_clean
	expect_commands update-held-back "sudo gpu-doctor driver $GOOD --module proprietary"
	gauges
	expect_contains "$output" "updates_held_back = 1;"
	host_file host /var/lib/gpu-stack/driver format=1 follow=yes
	expect_clean
	expect_level update-held-back ""
	host_file host /var/lib/gpu-stack/failed-updates "$GOOD proprietary"
	expect_check 0 warn:driver-update-failed
	expect_level update-held-back info
}

test_a_toolkit_that_is_held_back() {
	make_host host ubuntu 16.04 4.4.0-31-generic "$GTX_1080"
	host_driver host 367.57
	host_load host 367.57
	host_stack host 8.0.44
	host_catalog host "driver "{367.57,375.82}" proprietary" "stack 8.0 8.0."{44,61}
	expect_clean
	expect_finding update-held-back "CUDA 8.0.61" "takes driver 375.82, and a reboot"
	expect_commands update-held-back "sudo gpu-doctor driver 375.82" "sudo apt install --only-upgrade gpu-stack-8.0-runtime"
}

test_a_stack_that_was_withdrawn() {
	node $GOOD
	host_stack host 12.9.0
	host_catalog host "driver $GOOD proprietary" "stack 12.9 12.9.0"
	gauges
	expect_contains "$output" "stacks_withdrawn = 0;"
	host_catalog host "driver $GOOD proprietary"
	expect_clean
	expect_commands stack-withdrawn "sudo apt remove gpu-stack-12.9-runtime"
	gauges
	expect_contains "$output" "stacks_withdrawn = 1;"
	also "stack 12.9 12.9.1"
	expect_clean
	expect_commands stack-withdrawn "sudo apt install --only-upgrade gpu-stack-12.9-runtime"
}

run_tests "$@"
