#!/bin/bash
# gpu-stack serve.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/repo.sh"

set_up() {
	repo_make_downloads
	repo_add base cuda
}

serve_copy() {
	cp -a "$SHARED/base" repo
	repo_serve repo
}

# status PATH [CURL-OPTION...]: leaves the reply in ./body and ./headers.
status() {
	: >body
	curl -s --path-as-is -m 20 -o body -D headers -w '%{http_code}' "${@:2}" "$URL$1"
}

header() {
	sed -n "s/^$1: \(.*\)\r/\1/p" headers
}

test_files_ranges_and_conditions() {
	local tag modified size
	serve_copy
	expect_equal "$(status /)" 200
	cmp body repo/public/index.html
	expect_equal "$(status /setup.sh --head)" 200
	tag=$(header ETag) modified=$(header Last-Modified) size=$(header Content-Length)
	expect_same "$size" "$(stat -c %s repo/public/setup.sh)"
	expect_equal "$(status /setup.sh -r 2-8)" 206
	expect_equal "$(<body) $(header Content-Range)" "/bin/sh bytes 2-8/$size"
	expect_equal "$(status /setup.sh -r "$size-")" 416
	expect_equal "$(status /setup.sh -H "If-None-Match: $tag")" 304
	expect_equal "$(status /setup.sh -H "If-Modified-Since: $modified")" 304
	expect_equal "$(status /setup.sh -r 2-8 -H 'If-Range: "other"')" 200
	expect_equal "$(status /setup.sh -X PUT -d x)" 405
	expect_equal "$(curl -s -o /dev/null -o /dev/null -w '%{num_connects}' "$URL/setup.sh" "$URL/nothing")" 10
	expect_contains "$(<repo.log)" '"GET /setup.sh HTTP/1.1" 206 7'
}

test_apt_sees_publishes_within_one_second() {
	local name
	serve_copy
	for name in cudnn5 cudnn6 cudnn7; do
		repo_add repo "$name"
		apt_accepts "$URL" repo/public/gpu-stack.gpg "gpu-stack-8.0-$name"
	done
	expect_contains "$(<repo.log)" /by-hash/SHA256/
}

test_a_client_with_an_older_index_can_finish() {
	local name
	serve_copy
	curl -fsS "$URL/deb/dists/stable/Release" "$URL/rpm/repodata/repomd.xml" >old
	repo_add repo cudnn5
	repo_add repo cudnn6
	for name in $(awk '/Packages.gz/ { print "deb/dists/stable/main/binary-amd64/by-hash/SHA256/" $1 }' old | nonempty) \
		$(sed -n 's|.*href="\(.*\)".*|rpm/\1|p' old | nonempty); do
		expect_equal "$(status "/$name")" 200
		expect_contains "$name" "$(sha256sum <body | cut -c -64)"
	done
}

test_nothing_outside_public_is_reachable() {
	local path
	serve_copy
	mkdir repo/public-not
	echo secret >repo/public-not/file
	ln -s ../records repo/public/relative
	ln -s "$PWD/repo/records/manifest" repo/public/absolute
	ln -s ../public-not/file repo/public/sibling
	mkfifo repo/public/pipe
	for path in /../records/manifest /%2e%2e/records/manifest /deb/..%2f..%2frecords/manifest \
		/%252e%252e/records/manifest /relative/manifest /absolute /sibling /pipe /deb /deb/ \
		/setup.sh%00.deb "/$PWD/repo/records/manifest" '/a%0aforged%1b'; do
		expect_equal "$path $(status "$path")" "$path 404"
	done
	expect_equal "$(status "" --request-target -not/file)" 404
	expect_lacks "$(<repo.log)" $'\nforged'
}

test_a_crowd_is_served_and_idlers_cannot_starve_it() {
	local file
	cp -a "$SHARED/base" repo
	file=$(cd repo/public && echo deb/pool/main/gpu-doctor*)
	# With room for about 480 connections.
	start_server repo.log prlimit --nofile=1000 gpu-stack serve --repo repo --jobs 2 --listen 127.0.0.1:0
	"$TOP/tests/helpers/repo/crowd.py" "$URL" 1500 200 "$file" "$(sha256sum <"repo/public/$file" | cut -c -64)"
}

test_addresses_and_the_log_file() {
	start_server out gpu-stack serve --repo "$SHARED/base" --listen 0 --log access
	expect_contains "$URL" http://127.0.0.1:
	expect_status 1 gpu-stack serve --repo "$SHARED/base" --listen "${URL#http://}"
	expect_contains "$output" "Address already in use"
	expect_status 2 gpu-stack serve --repo "$SHARED/base" --listen 127.0.0.1:http
	expect_status 1 gpu-stack serve --repo nowhere --listen 0
	mv access rotated
	kill -HUP "$BACKGROUND_PID"
	wait_until test -e access
	wait_until sh -c "curl -s '$URL/manifest' && grep manifest access"
	kill "$BACKGROUND_PID"
	wait "$BACKGROUND_PID"
}

run_tests "$@"
