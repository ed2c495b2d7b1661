#!/bin/bash
# Replicas, bundles and push.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/repo.sh"

set_up() {
	repo_make_downloads
	repo_add first cuda
	cp first/public/gpu-stack.asc key.asc
	gpu-stack mirror --repo first-replica --key key.asc first/public
	cp -a first origin
	repo_add origin cudnn5 cuda9
	repo_add origin --channel=testing cudnn6
	gpu-stack snapshot --repo origin paper 1
}

mirror() {
	gpu-stack mirror --repo replica --key "$SHARED/key.asc" "$@"
}

bad_server() {
	start_server server.log "$TOP/tests/helpers/repo/bad-server.py" "$@"
}

expect_replica_of() {
	diff -r -x '.indexes-*' -x by-hash -x '*.xml.gz' "$1/public" replica/public
	gpu-stack verify --repo replica
}

# expect_mirror_refuses TEXT ARGUMENT...
expect_mirror_refuses() {
	local before
	before=$(tree_state replica/{public,records})
	expect_status 1 mirror "${@:2}"
	expect_contains "$output" "$1"
	expect_same "$(tree_state replica/{public,records})" "$before"
}

test_a_replica_fetches_only_what_is_new_and_follows_prune() {
	cp -a "$SHARED/first-replica" replica
	cp -a "$SHARED/origin" origin
	repo_serve origin
	mirror "$URL"
	expect_lacks "$(<origin.log)" gpu-stack-8.0-runtime
	expect_replica_of origin
	[[ ! -e replica/keys ]]
	apt_accepts "file:$PWD/replica/public/testing" "$SHARED/key.asc" gpu-stack-8.0-cudnn6
	expect_contains "$(mirror "$URL")" "Nothing changed"
	gpu-stack snapshot --repo origin --delete paper
	gpu-stack prune --repo origin --keep 0
	rm replica/public/deb/pool/main/gpu-stack-8.0-runtime*
	mirror "$URL"
	expect_replica_of origin
	expect_status 1 gpu-stack rollback --repo replica
	expect_status 1 gpu-stack mirror --repo origin --key "$SHARED/key.asc" replica/public
}

test_dropped_connections_are_resumed() {
	bad_server "$SHARED/first/public" drop
	mirror "$URL"
	expect_contains "$(<server.log)" bytes=9000-
	expect_replica_of "$SHARED/first"
}

test_a_server_that_ignores_ranges() {
	bad_server "$SHARED/first/public" drop no-range
	mirror "$URL"
	expect_replica_of "$SHARED/first"
}

test_an_interrupted_run_publishes_nothing_and_is_resumed() {
	bad_server "$SHARED/first/public" stop
	expect_status 1 mirror --jobs 1 "$URL"
	[[ ! -e replica/public ]]
	bad_server "$SHARED/first/public"
	mirror "$URL"
	expect_contains "$(<server.log)" "amd64.deb bytes=3000-"
	expect_lacks "$(<server.log)" setup.sh
	expect_replica_of "$SHARED/first"
}

test_a_busy_server_is_retried_with_growing_pauses() {
	bad_server "$SHARED/first/public" busy=2
	expect_status 0 mirror "$URL"
	expect_contains "$output" "manifest: The requested URL returned error: 503; trying again in 0.25 s"
	expect_contains "$output" "setup.sh: The requested URL returned error: 503; trying again in 0.5 s"
	expect_replica_of "$SHARED/first"
	bad_server "$SHARED/first/public" busy=99
	expect_mirror_refuses "gave up after 1 s" --retry-for 1 "$URL"
}

test_retry_after_is_honoured_up_to_the_limit() {
	local form
	for form in wait=1 wait-date=2; do
		bad_server "$SHARED/first/public" busy=1 status=429 "$form"
		expect_status 0 mirror --dry-run "$URL"
		expect_contains "$output" "429; trying again in"
		bad_server "$SHARED/first/public" busy=1 "${form}000"
		expect_status 1 mirror "$URL"
		expect_contains "$output" "passes the limit of 600 s"
		expect_equal "$(grep -c manifest server.log)" 1
	done
}

test_what_cannot_improve_is_not_retried() {
	local status
	for status in 401 403 404 501; do
		bad_server "$SHARED/first/public" busy=99 "status=$status"
		expect_status 1 mirror "$URL"
		expect_contains "$output" "error: $status"
		expect_equal "$(grep -c manifest server.log)" 1
	done
}

test_a_publish_in_the_middle_of_a_run() {
	cp -a "$SHARED/origin" origin
	bad_server origin/public "publish=gpu-stack promote --repo origin"
	mirror "$URL"
	expect_contains "$(repo_packages replica)" cudnn6
	expect_replica_of origin
}

test_a_tampered_foreign_or_replayed_source_is_refused() {
	cp -a "$SHARED/first-replica" replica
	cp -a "$SHARED/origin/public" source
	flip_bit source/rpm/packages/*cudnn5-5* 200
	expect_mirror_refuses "cudnn5-5.1.5-1.x86_64.rpm: its SHA-256" source
	sed -i 's/^serial .*/serial 99/' source/manifest
	expect_mirror_refuses "changed after signing" source
	echo "<html>Sign in</html>" >source/manifest
	expect_mirror_refuses "not a signed text" source
	gpu-stack key --repo foreign import "$(shared_key second)"
	repo_add foreign cudnn5
	expect_mirror_refuses "not a trusted key" foreign/public
	rm replica/public/setup.sh
	bad_server "$SHARED/origin/public" endless
	expect_mirror_refuses "larger than it should be" "http://user:hunter2@${URL#http://}"
	expect_lacks "$output" hunter2
	mirror "$SHARED/origin/public"
	expect_mirror_refuses "older than the replica" "$SHARED/first/public"
}

test_a_whole_bundle_works_unpacked_and_imported() {
	expect_status 0 gpu-stack bundle --repo "$SHARED/origin" all.tar
	expect_contains "$output" "SHA-256: $(sha256sum <all.tar | cut -c -64)"
	tar -xf all.tar
	expect_contains "$(grep deb: gpu-repo/NEEDS.txt)" " dkms, "
	expect_contains "$(grep rpm: gpu-repo/NEEDS.txt)" " gcc-c++, "
	expect_lacks "$(<gpu-repo/NEEDS.txt)" gpu-stack
	for folder in "" /testing /snapshots/paper; do
		apt_accepts "file:$PWD/gpu-repo$folder" "$SHARED/key.asc" gpu-stack-8.0
	done
	mirror all.tar
	expect_replica_of "$SHARED/origin"
}

test_a_bundle_since_a_snapshot_needs_the_earlier_one() {
	gpu-stack bundle --repo "$SHARED/origin" --since paper later.tar
	expect_lacks "$(tar -tf later.tar)" gpu-stack-8.0-runtime
	expect_status 1 mirror later.tar
	expect_contains "$output" "import the earlier bundle first"
	rm -r replica
	cp -a "$SHARED/first-replica" replica
	mirror later.tar
	expect_replica_of "$SHARED/origin"
}

test_a_bundle_of_chosen_stacks() {
	expect_status 1 gpu-stack bundle --repo "$SHARED/origin" --stack 7.5 part.tar
	gpu-stack bundle --repo "$SHARED/origin" --stack 9.2 part.tar
	expect_lacks "$(tar -tf part.tar)" gpu-stack-8.0
	mirror part.tar
	gpu-stack verify --repo replica
	apt_accepts "file:$PWD/replica/public" "$SHARED/key.asc" 'gpu-.*'
	expect_lacks "$(<replica/public/index.html)" gpu-stack-8.0
	gpu-stack bundle --repo "$SHARED/origin" --stack 9.2 --stack 8.0 both.tar
	mirror both.tar
	gpu-stack verify --repo replica
	apt_accepts "file:$PWD/replica/public" "$SHARED/key.asc" gpu-stack-8.0-cudnn5
}

test_a_served_part_does_not_replace_a_whole_replica() {
	gpu-stack bundle --repo "$SHARED/origin" --stack 9.2 part.tar
	tar -xf part.tar
	cp -a "$SHARED/first-replica" replica
	expect_mirror_refuses "only a part" gpu-repo
	mirror part.tar
	mirror gpu-repo
	gpu-stack verify --repo replica
}

test_a_damaged_bundle_is_refused() {
	cp -a "$SHARED/first-replica" replica
	gpu-stack bundle --repo "$SHARED/origin" all.tar
	local block into
	block=$(tar --block-number -tf all.tar | sed -n '40s/^block \([0-9]*\):.*/\1/p' | nonempty)
	# Before a member, in its header, and in its content.
	for into in 0 100 512 600; do
		head -c "$((block * 512 + into))" all.tar >short.tar
		expect_mirror_refuses "cut short" short.tar
	done
	sed 's/Channel testing/Channel tasting/' all.tar >changed.tar
	expect_mirror_refuses "index.html: its SHA-256" --dry-run changed.tar
	expect_mirror_refuses "cannot be read as a gpu-stack bundle" "$SHARED/key.asc"
}

test_push_sends_packages_first_and_signed_indexes_last() {
	export RCLONE_CONFIG=/dev/null
	cp -a "$SHARED/origin" origin
	RCLONE_VERBOSE=1 gpu-stack push --repo origin bucket 2>&1 | awk '/Copied/ {
		print /\.(deb|rpm):/ ? "packages" : /: snapshots.[0-9]|by-hash|xml\.gz/ ? "lasting" : \
			/Release|repomd/ ? "signed" : /manifest/ ? "manifest" : "plain" }' | uniq | xargs >order
	expect_equal "$(<order)" "packages lasting plain signed manifest"
	expect_equal "$(find bucket -type l)" ""
	for folder in "" /testing /snapshots/paper; do
		apt_accepts "file:$PWD/bucket$folder" "$SHARED/key.asc" gpu-stack-8.0
	done
	touch bucket/unrelated.txt
	gpu-stack remove --repo origin gpu-stack-9.2 --channel testing
	gpu-stack promote --repo origin
	gpu-stack prune --repo origin --keep 0
	gpu-stack push --repo origin --delete bucket
	expect_equal "$(find bucket -name '*gpu-stack-9.2*' -o -name 'unrelated*')" bucket/unrelated.txt
	mirror bucket
	expect_replica_of origin
}

run_tests "$@"
