#!/bin/bash
# Downloads are read side by side, yet all that comes out is the same for any --jobs.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/repo.sh
source "$TOP/tests/lib/repo.sh"

export SOURCE_DATE_EPOCH=1700000000

# add_tool NAME LINES ENDING [FILE...]: a download with a file of its own, a licence, and these.
add_tool() {
	mkdir -p "$1/bin"
	seq -f "$1 %.0f" "$2" >"$1/bin/$1"
	cp licence "${@:4}" "$1"
	XZ_OPT=-0 tar -caf "downloads/$1.$3" "$1"
	printf '%s\n' 'product: addon' "match: [bin/$1]" "facts: {name: $1, version: '1', cuda: '8.0'}" \
		"layout: [{to: /opt/$1/\$path}]" >"specs/$1.yaml"
}

# The names' order is not that of the sizes, so the readers finish out of order.
set_up() {
	mkdir downloads specs
	"$TOP/tests/fixtures/stand-ins.py" downloads cuda_8.0.27_linux.run
	echo "Use it as you like." >licence
	head -c 1500000 /dev/urandom >common
	add_tool alpha 10 tar.xz
	add_tool beta 1000 tar common
	add_tool delta 200000 tar.xz
	add_tool gamma 100000 tgz common
	cp downloads/gamma.tgz downloads/gamma-again.tgz
	tar -czf downloads/holiday.tgz licence
	(cd downloads && md5sum delta.tar.xz >md5sum.txt)
}

# build_with JOBS STATUS ARGUMENT...: builds JOBS/repo, and leaves what it printed in JOBS/output.
build_with() {
	mkdir -p "$1"
	[[ -d $1/repo ]] || repo_create "$1/repo"
	expect_status "$2" env -C "$1" gpu-stack build --accept-license --specs "$SHARED/specs" --repo repo \
		--jobs "$1" "${@:3}"
	echo "${output//"$PWD/$1"/}" >"$1/output"
}

results() {
	cat "$1/output"
	tree_state "$1"/repo/{public,store/{packs,listings}}
}

test_packs_packages_and_messages_are_the_same() {
	local jobs
	for jobs in 1 2 8; do
		build_with "$jobs" 0 "$SHARED/downloads" "$SHARED/downloads/alpha.tar.xz"
	done
	expect_same "$(results 2)" "$(results 1)"
	expect_same "$(results 8)" "$(results 1)"
	expect_contains "$output" "gamma.tgz: already read" "holiday.tgz: skipped"
	gpu-stack verify --repo 8/repo --jobs 8
	dpkg-deb -x "$(find 8/repo/public -name '*-gamma_1-1_*.deb' -print -quit)" unpacked
	diff -r "$SHARED/gamma" unpacked/opt/gamma
	# Two downloads that were read at once have this content, and one pack keeps it.
	expect_equal "$(cat 8/repo/store/packs/* | grep -ac "$(sha256sum <"$SHARED/common" | cut -c -64)")" 1
}

test_a_content_that_two_packs_hold_outlives_either_download() {
	build_with 8 0 "$SHARED"/downloads/{cuda_8.0.27_linux.run,alpha.tar.xz,delta.tar.xz}
	expect_equal "$(cat 8/repo/store/packs/* | grep -ac "$(sha256sum <"$SHARED/licence" | cut -c -64)")" 2
	gpu-stack remove --repo 8/repo gpu-stack-8.0-alpha
	gpu-stack prune --repo 8/repo --keep 1
	gpu-stack verify --repo 8/repo
}

test_the_first_bad_download_is_reported_and_nothing_stays() {
	local jobs
	head -c -20 "$SHARED/downloads/delta.tar.xz" >slow.tar.xz
	: >quick.tgz
	for jobs in 1 8; do
		build_with "$jobs" 1 "$SHARED/downloads/beta.tar" ../slow.tar.xz ../quick.tgz missing "$SHARED/downloads"
		expect_contains "$output" "slow.tar.xz: the download is incomplete"
		expect_lacks "$output" quick missing
		[[ ! -e $jobs/repo/store/packs ]]
	done
	diff {1,8}/output
}

test_the_packs_of_a_killed_run_are_cleared_away() {
	repo_create 8/repo
	mkdir -p 8/repo/store/packs
	touch 8/repo/store/packs/.partial-{1.pack,40.pack,a1B2c3}
	build_with 8 0 "$SHARED"/downloads/{cuda_8.0.27_linux.run,alpha.tar.xz}
	expect_equal "$(ls -A 8/repo/store/packs)" $'000001.pack\n000002.pack'
}

test_downloads_that_wait_hold_no_file_open() {
	local number
	mkdir many
	for number in {1..60}; do
		cp "$SHARED/downloads/alpha.tar.xz" "many/$number.tar.xz"
	done
	ulimit -n 40
	expect_status 0 gpu-stack inspect --specs "$SHARED/specs" --jobs 4 many
	expect_equal "$(grep -c 'the same as an earlier download' <<<"$output")" 59
}

# traced_build REPO STRACE-OPTION...: leaves in ./trace the calls on the packages in ./packages.
traced_build() {
	local watched
	mapfile -t watched < <(sed "s|^|--trace-path=$PWD/$1/.staging/tree/|" packages)
	repo_create "$1"
	ASAN_OPTIONS=detect_leaks=0 strace -f -y -o trace -e trace=openat,fsync,pwrite64 "${watched[@]}" "${@:2}" \
		gpu-stack build --accept-license --repo "$1" --jobs 1 "$SHARED/downloads/cuda_8.0.27_linux.run"
}

test_each_package_is_synced_once_and_a_failure_stops_the_rest() {
	build_with 1 0 "$SHARED/downloads/cuda_8.0.27_linux.run"
	(cd 1/repo && find public/{deb,rpm} -type f -name 'gpu-stack-8.0*.[dr][ep][bm]') | sort | nonempty >packages
	traced_build sound
	expect_same "$(grep -o 'fsync([^>]*' trace | sed 's|.*/tree/||' | sort)" "$(<packages)"

	expect_status 1 traced_build failing -e inject=fsync:error=EIO -e inject=openat:delay_enter=200000
	expect_contains "$output" "cannot write" "Input/output error"
	(($(grep -c O_CREAT trace) <= $(wc -l <packages) / 2))
	[[ ! -e failing/public/deb && ! -e failing/.staging ]]
	expect_lacks "$output" "Make room"
}

test_a_full_quota_gets_advice_in_either_format() {
	local format
	build_with 1 0 "$SHARED/downloads/cuda_8.0.27_linux.run"
	for format in deb rpm; do
		(cd 1/repo && find "public/$format" -type f -name "gpu-stack-8.0*.$format") | nonempty >packages
		expect_status 1 traced_build "$format" -e inject=pwrite64:error=EDQUOT
		expect_contains "$output" ".$format: Disk quota exceeded" "Make room"
	done
}

test_a_damaged_download_does_not_wait_for_its_checksum() {
	mkdir huge
	head -c 100 "$SHARED/downloads/delta.tar.xz" >huge/delta.tar.xz
	truncate -s 1T huge/delta.tar.xz
	cp "$SHARED/downloads/md5sum.txt" huge
	expect_status 1 timeout 60 gpu-stack inspect huge/delta.tar.xz
	expect_contains "$output" "delta.tar.xz: " damaged
}

# All of it is read at once, and compressing it then takes a second or more.
test_progress_follows_the_compression() {
	cp -r "$SHARED/specs" .
	mkdir downloads
	cp "$SHARED/licence" .
	head -c 6M /dev/urandom >noise
	add_tool slow 10 tgz noise
	repo_create repo
	expect_status 0 script -qec "gpu-stack build --accept-license --specs specs --repo repo --compression xz downloads" /dev/null
	expect_contains "$output" $'\e[Kslow.tgz    0%'
}

run_tests "$@"
