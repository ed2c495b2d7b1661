#!/bin/bash
# Clients that keep updating while the repository is published 100 times.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/client.sh"

set_up() {
	repo_make_downloads
	repo_add origin cuda cudnn5
	repo_add origin cudnn6
}

create_dnf_client() {
	client_root dnf origin
	in_root sh "$SETUP" "$URL"
}

dnf_round() {
	in_root sh -ec 'dnf -y --setopt=gpu-stack.skip_if_unavailable=false --refresh \
		install --downloadonly gpu-stack-8.0-cudnn5; dnf clean packages'
}

loop_apt() {
	while [[ ! -e finished ]]; do
		apt_accepts "$URL" origin/public/gpu-stack.gpg gpu-stack-catalog gpu-stack-8.0-cudnn5
		echo >>apt-rounds
	done
}

loop_dnf() {
	while [[ ! -e finished ]]; do
		if ! output=$(dnf_round 2>&1); then
			expect_contains "$output" "repomd.xml GPG signature verification error"
			echo >>dnf-straddles
			# Publishes wait, so that the retry does not straddle the next switch.
			(flock 9 && dnf_round) 9<origin/lock
		fi
		expect_lacks "${output,,}" checksum
		echo >>dnf-rounds
	done
}

test_clients_never_see_a_hash_mismatch() {
	local apt_loop dnf_loop publish
	cp -a "$SHARED/origin" origin
	repo_serve origin
	create_dnf_client
	touch apt-rounds dnf-rounds dnf-straddles
	loop_apt &
	apt_loop=$!
	loop_dnf &
	dnf_loop=$!
	BACKGROUND_PIDS+=("$apt_loop" "$dnf_loop")
	for ((publish = 0; publish < 100; publish++)); do
		if ((publish % 2)); then
			repo_add origin cudnn6
		else
			expect_status 0 gpu-stack rollback --repo origin 1
		fi
		expect_contains "$output" "Published snapshot $((publish + 3))"
		sleep 0.3
	done
	touch finished
	wait "$apt_loop"
	wait "$dnf_loop"
	wc -l apt-rounds dnf-rounds dnf-straddles
	(($(wc -l <apt-rounds) >= 10 && $(wc -l <dnf-rounds) >= 5))
	gpu-stack verify --repo origin
}

test_one_retry_succeeds_when_repomd_and_its_signature_straddle_a_switch() {
	cp -a "$SHARED/origin" origin
	repo_serve origin
	create_dnf_client
	start_server bad.log "$TOP/tests/helpers/repo/bad-server.py" origin/public \
		before=/rpm/repodata/repomd.xml.asc "publish=gpu-stack rollback --repo origin"
	in_root sed -i "s|^baseurl=.*|baseurl=$URL/rpm|" /etc/yum.repos.d/gpu-stack.repo
	# dnf may make that retry by itself.
	dnf_round || dnf_round
	expect_contains "$(<bad.log)" "Published snapshot 3"
	(($(grep -c repomd.xml.asc bad.log) >= 2))
}

run_tests "$@"
