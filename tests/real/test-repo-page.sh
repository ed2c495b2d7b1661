#!/bin/bash
# index.html in headless Chromium. With SCREENSHOTS=FOLDER it also leaves pictures there.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/repo.sh"

readonly HOSTILE='<img src=x onerror="document.title=1"> & </span><b>'

set_up() {
	local home
	home=$(mktemp -d /tmp/gpu-stack-test-XXXXXX)
	gpg --homedir "$home" --batch --pinentry-mode loopback --passphrase '' \
		--quick-generate-key "$HOSTILE" rsa2048 sign never
	gpg --homedir "$home" --export-secret-keys >key.gpg
	rm -rf "$home"
	gpu-stack key --repo repo import key.gpg
	repo_make_downloads
	repo_add repo cuda cuda9 cudnn5 cudnn6 driver
	repo_add repo --channel=testing cudnn7
	gpu-stack snapshot --repo repo before-upgrade
	cp "$TOP/tests/helpers/repo/page-probe.html" repo/public
}

browse() {
	local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1" "--user-data-dir=$(mktemp -d -p "$PWD")")
	((EUID != 0)) || options+=(--no-sandbox)
	timeout 300 chromium "${options[@]}" "$@" 2>/dev/null
}

test_the_page_wide_and_narrow() {
	local width
	start_server log gpu-stack serve --repo "$SHARED/repo" --listen 127.0.0.1:0
	browse --dump-dom "$URL/page-probe.html" | sed -n 's|.*<output>\(.*\)</output>.*|\1|p' | base64 -d >seen
	expect_equal "$(jq -c '[.[] | [.overflows, .foreignElements]]' seen)" '[[false,0],[false,0]]'
	expect_equal "$(jq -r '.[0].keyUser' seen)" "$HOSTILE"
	expect_equal "$(jq -r '.[0].commands[1]' seen)" "sudo apt-get install gpu-stack-9.2"
	expect_equal "$(jq -r '.[1].commands[1]' seen)" "sudo zypper install gpu-stack-8.0"
	expect_contains "$(jq -r '.[0].commands[0]' seen)" "--fingerprint $(repo_fingerprint "$SHARED/repo") $URL"
	expect_contains "$(jq -r '.[0].firstStack' seen)" \
		"gpu-stack-8.0 CUDA 8.0.27 cudnn 5.1.5, cudnn 6.0.21 Fermi to Pascal compute capability 2.0 to 6."
	expect_equal "$(grep -o 'GET [^ ]*' log | sort -u | xargs)" "GET / GET /page-probe.html"
	expect_lacks "$(<"$SHARED/repo/public/index.html")" "://"
	for width in ${SCREENSHOTS:+1200 500}; do
		browse "--window-size=$width,2000" "--screenshot=$SCREENSHOTS/page-$width.png" "$URL/"
	done
}

run_tests "$@"
