#!/bin/bash
# gpu-doctor, the repository's page and `gpu-stack fleet` give one answer on which driver runs which
# CUDA on which card.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/doctor.sh"
source "$TOP/tests/lib/release.sh"
source "$TOP/tests/lib/repo.sh"

export PYTHONDONTWRITEBYTECODE=1
readonly CUDA_9_1=cuda_9.1.85_387.26_linux.run

set_up() {
	"$TOP/tests/fixtures/stand-ins.py" downloads "$CUDA_9_1"
}

# publish [OPTION...] PATH: builds ./repo, and unpacks its catalog package into ./host.
publish() {
	[[ -e repo ]] || repo_create repo
	expect_status 0 gpu-stack build --repo repo --accept-license "$@"
	dpkg-deb -x repo/public/deb/pool/main/gpu-stack-catalog_*.deb host
}

# expect_page LABEL TEXT: the first table cell with that label has this text.
expect_page() {
	local cell
	cell=$(grep -m 1 "^<td data-label=\"$1\">" repo/public/index.html)
	expect_equal "$(sed -E 's/<small>/[/g; s|</small>|]|g; s/<[^>]*>//g' <<<"$cell")" "$2"
}

# expect_plan "DRIVER MODULE STACK DOWNLOAD...": what fleet plans for ./host.
expect_plan() {
	gpu-doctor check --root host --json >host.json
	# By then every branch has ended, so the plan stays with the repository's drivers.
	expect_status 0 with_clock "@2040-01-01 12:00:00" gpu-stack fleet --repo repo --json host.json
	expect_fact '.hosts[0] | [.planned_driver, .planned_module, .planned_stack, .missing_downloads[]]
		| join(" ")' "$1"
}

# lab_table NAME SED-SCRIPT: a changed copy of that table in ./specs.
lab_table() {
	mkdir -p specs/compat
	sed "$2" "$TOP/specs/compat/$1" >"specs/compat/$1"
}

test_all_three_agree_on_every_row() {
	local rows lab
	/usr/bin/python3 "$TOP/tests/helpers/doctor/compat_lab.py"
	for lab in labs/*; do
		(
			cd "$lab"
			publish --specs ../../specs downloads
		)
	done
	expect_status 0 /usr/bin/python3 "$TOP/tests/helpers/doctor/compat_agreement.py"
	rows=$(grep -c '^[0-9]' "$TOP/specs/compat/cuda.tsv")
	expect_contains "$output" "$rows rows agree"
}

test_cuda_9_1_runs_on_the_driver_that_it_came_with() {
	make_host host ubuntu 16.04 4.4.0-31-generic "$GTX_1080"
	publish "$SHARED/downloads/$CUDA_9_1"
	expect_clean --stack 9.1 --driver 387.26
	expect_page "Drivers that fit" \
		"387.26 [needs 387.26, which came with it, or later; NVIDIA documents 390.46]"
	expect_page GPUs "Kepler to Turing [compute capability 3.0 to 7.x]"
	expect_page "CUDA up to" 9.1
	expect_plan "387.26 proprietary 9.1.85"
}

test_a_release_that_the_table_lacks_takes_the_row_before_it() {
	"$TOP/tests/fixtures/stand-ins.py" downloads cuda_9.2.200_396.30_linux.run
	make_host host ubuntu 16.04 4.4.0-31-generic "$GTX_1080"
	publish downloads
	expect_check 1 refuse:driver-too-old --stack 9.2 --driver 396.30
	expect_finding driver-too-old "needs driver 396.37 or later"
	expect_page "Drivers that fit" "none here [needs 396.37 or later]"
	expect_plan "396.30 proprietary 9.2.88 cuda_9.2.88_*linux*.run"
}

test_a_series_that_the_table_lacks_is_not_called_fine() {
	"$TOP/tests/fixtures/stand-ins.py" downloads cuda_9.7.10_396.37_linux.run
	make_host host ubuntu 16.04 4.4.0-31-generic "$GTX_1080"
	publish downloads
	expect_check 0 warn:stack-unknown --stack 9.7 --driver 396.37
	expect_check 1 "refuse:driver-too-old warn:stack-unknown" --stack 9.7 --driver 390.157
	expect_page "Drivers that fit" unknown
	expect_plan "396.37 proprietary 9.2.148 cuda_9.2.148_*linux*.run"
}

# Branch 580 is the last for Pascal, and the table has no branch 585.
test_a_driver_does_not_borrow_the_row_of_another_branch() {
	"$TOP/tests/fixtures/stand-ins.py" downloads NVIDIA-Linux-x86_64-585.10.run
	make_host host ubuntu 22.04 5.15.0-25-generic "$GTX_1080"
	publish downloads
	expect_check 1 "refuse:gpu-dropped warn:branch-unknown" --driver 585.10
	expect_plan "580.178.04 proprietary 12.9.2 NVIDIA-Linux-x86_64-580.178.04.run cuda_12.9.2_*linux*.run"
}

test_fleet_takes_the_open_modules_from_branch_560() {
	local driver module
	for driver in 555.58.02:proprietary 560.28.03:open; do
		module=${driver#*:} driver=${driver%:*}
		mkdir "$driver"
		cd "$driver"
		"$TOP/tests/fixtures/stand-ins.py" downloads "NVIDIA-Linux-x86_64-$driver.run"
		make_host host ubuntu 22.04 5.15.0-25-generic "$H100"
		publish downloads
		expect_clean --driver "$driver" --module "$module"
		expect_plan "$driver $module 12.9.2 cuda_12.9.2_*linux*.run"
		cd ..
	done
}

test_fleet_tells_hosts_apart_by_kernel_and_plans_like_ones_alike() {
	local name
	publish "$SHARED/downloads/$CUDA_9_1"
	for name in a:4.4.0 b:5.15.0 c:4.4.0 d:5.15.0; do
		make_host "${name%:*}" ubuntu 22.04 "${name#*:}-1-generic" "$TESLA_M2070"
		gpu-doctor check --root "${name%:*}" --json >"${name%:*}.json"
	done
	make_host e ubuntu 22.04 6.8.0-1-generic "$TESLA_M2070"
	gpu-doctor check --root e --json >e.json
	expect_status 0 gpu-stack fleet --repo repo --json ./?.json
	expect_fact '.drivers | map(.version, .hosts[]) | join(" ")' "390.157 a b c d"
	expect_fact '.stacks | map(.version, .hosts[]) | join(" ")' "8.0.61 a b c d"
	expect_fact '.hosts[4].note' "no driver for its cards is known to build on its kernel"
}

test_a_labs_own_table_reaches_all_three() {
	make_host host ubuntu 16.04 4.4.0-31-generic "$GTX_1080"
	lab_table cuda.tsv '/^9\.1\t/s/\t387\.26\t/\t-\t/'
	publish --specs specs "$SHARED/downloads/$CUDA_9_1"
	expect_check 1 refuse:driver-too-old --stack 9.1 --driver 387.26
	expect_page "Drivers that fit" "none here [needs 390.46 or later]"
	expect_plan "387.26 proprietary 9.0.176 cuda_9.0.176_*linux*.run"
}

test_the_page_says_how_far_a_driver_reaches() {
	local row
	for row in "367.27:8.0.27" "375.26:8.0" "565.57.01:12.7 [12.9 with native code only]" 700.10:unknown; do
		rm -rf downloads repo
		"$TOP/tests/fixtures/stand-ins.py" downloads "NVIDIA-Linux-x86_64-${row%:*}.run"
		repo_create repo
		gpu-stack build --repo repo --accept-license downloads
		expect_page "CUDA up to" "${row#*:}"
	done
}

test_a_table_in_another_order_or_with_stray_blanks_reads_the_same() {
	make_host host ubuntu 16.04 4.4.0-31-generic "$GTX_1080"
	# The rows of CUDA 8.0 go to the end, and a blank follows each 390.46.
	# shellcheck disable=SC2016
	lab_table cuda.tsv 's/\t390\.46\t/\t390.46 \t/; /^8\.0\t/{H;d}; $G'
	publish --specs specs "$SHARED/downloads/$CUDA_9_1"
	expect_page "CUDA up to" 9.1
	expect_plan "387.26 proprietary 9.1.85"
	expect_check 1 "refuse:gpu-too-old warn:glibc-too-old warn:kernel-too-old" \
		--stack 13.0 --driver 580.95.05
	expect_finding gpu-too-old "CUDA 12.9 is the last"
}

test_the_tables_of_an_earlier_release_are_published_and_read() {
	local release
	release=$(built_release)
	mkdir specs
	cp -r "$release/specs/compat" specs
	make_host host ubuntu 22.04 5.15.0-25-generic "$TESLA_V100"
	publish --specs specs "$SHARED/downloads/$CUDA_9_1"
	cmp {specs/compat,host/usr/share/gpu-stack/tables}/cuda.tsv
	expect_clean --stack 12.9 --driver 580.95.05
	expect_check 1 "refuse:driver-too-old refuse:gpu-too-old warn:stack-unknown" \
		--stack 13.5 --driver 570.211.01
	host_driver host 580.95.05
	expect_check 0 warn:framework-unconfirmed --for pytorch-2.8
	expect_finding framework-stack "Try its build for CUDA 12.6."
}

test_an_earlier_release_reads_and_publishes_these_tables() {
	make_host host ubuntu 22.04 5.15.0-25-generic "$GTX_1080"
	publish "$SHARED/downloads/$CUDA_9_1"
	with_release expect_clean --stack 12.9 --driver 580.95.05
	with_release expect_check 1 "refuse:driver-too-old refuse:gpu-too-old" \
		--stack 13.5 --driver 570.211.01
	host_driver host 580.95.05
	with_release expect_clean --for pytorch-2.8
	expect_finding framework-stack "build for CUDA 12.6."
	with_release expect_clean --for jax-0.9
	mkdir specs
	cp -r "$TOP/specs/compat" specs
	with_release repo_create earlier
	with_release expect_status 0 gpu-stack build --repo earlier --accept-license --specs specs \
		"$SHARED/downloads/$CUDA_9_1"
}

# expect_damage NAME SED-SCRIPT CAUSE: neither build nor fleet takes that table.
expect_damage() {
	rm -rf specs
	lab_table "$1" "$2"
	expect_status 1 gpu-stack build --repo repo --accept-license --specs specs "$SHARED/downloads"
	expect_contains "$output" "specs/compat/$1: $3"
	expect_status 1 gpu-stack fleet --repo repo --specs specs host.json
	expect_contains "$output" "specs/compat/$1: $3"
}

test_a_damaged_table_is_an_error_and_is_not_published() {
	local before
	make_host host ubuntu 16.04 4.4.0-31-generic "$GTX_1080"
	publish "$SHARED/downloads/$CUDA_9_1"
	gpu-doctor check --root host --json >host.json
	before=$(tree_state repo/public)
	expect_damage cuda.tsv '3s/\t/ /' "row 2 has 13 cells for 14 columns"
	expect_damage cuda.tsv '2s/180\.22/18O.22/' "row 1 has '18O.22' for min_driver, which is not a version"
	expect_damage cuda.tsv 's/\t2\.41\t/\t2,41\t/' "row 77 has '2,41' for glibc_max"
	expect_damage driver.tsv '1s/kernel_max/kernelmax/' "it has no column 'kernel_max'"
	expect_damage gpu-arch.tsv '2s/^0190/?/' "row 1 has no id_lo"
	expect_damage frameworks.tsv d "it has no rows"
	expect_same "$(tree_state repo/public)" "$before"
}

run_tests "$@"
