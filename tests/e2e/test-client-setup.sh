#!/bin/bash
# setup.sh: addresses, keys, one source entry, and undoing it.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"

set_up() {
	publish_quick_drivers repo 535.261.03
	publish_downloads repo cuda_8.0.27_linux.run
	cp -a repo later
	publish_quick_drivers later 580.95.05
}

sum_of_settings() {
	in_root find /etc -type f -exec sha256sum {} + | sort
}

second_run_changes_nothing() {
	local before
	client_create "$1" "$SHARED/repo" "$GTX_1080"
	before=$(sum_of_settings)
	expect_status 0 in_root sh -s -- file:///srv/gpu/public/ <"$SHARED/repo/public/setup.sh"
	expect_contains "$output" "already uses file:///srv/gpu/public,"
	expect_same "$(sum_of_settings)" "$before"

	expect_status 1 in_root sh "$SETUP" --snapshot none-such
	expect_same "$(sum_of_settings)" "$before"
}
for_each_manager second_run_changes_nothing apt dnf zypper

test_bad_usage_changes_nothing() {
	local line before
	client_root apt "$SHARED/repo"
	before=$(sum_of_settings)
	for line in --chanel --channel "--channel beta" "--snapshot ../x" "--fingerprint 1234ABCD" \
		"--channel testing --snapshot a" ftp://127.0.0.1 "/srv /srv"; do
		# shellcheck disable=SC2086
		expect_status 2 in_root sh "$SETUP" $line
	done
	expect_same "$(sum_of_settings)" "$before"
}

test_fingerprint_is_pinned() {
	local fingerprint
	client_root apt "$SHARED/repo"
	fingerprint=$(in_root gpg --show-keys /srv/gpu/public/gpu-stack.asc 2>&1 | grep -Eo '[0-9A-F]{40}')
	expect_status 1 in_root sh "$SETUP" --fingerprint "$(printf '0%.0s' {1..40})"
	expect_contains "$output" "$fingerprint"
	in_root test ! -e /etc/apt/keyrings/gpu-stack.gpg
	in_root sh "$SETUP" --fingerprint "$(fold -w4 <<<"${fingerprint,,}" | xargs)"
	expect_equal "$(in_root find /etc/apt -name 'trusted*' -type f -o -path '*trusted*gpu*')" ""
}

folder_may_have_blanks() {
	client_root "$1" "$SHARED/repo"
	root_bind "$SHARED/repo" "/media/USB disk"
	in_root sh "/media/USB disk/public/setup.sh"
	expect_contains "$(client_packages gpu-)" gpu-stack-release
}
for_each_manager folder_may_have_blanks apt dnf

test_second_entry_is_commented_out() {
	client_root apt "$SHARED/repo"
	printf '%s\r\n' "deb [signed-by=/old.gpg] file:///srv/gpu/public/deb/ stable main" \
		"# deb file:///srv/gpu/public/deb stable main" "deb file:///srv/gpu/public2/deb stable main" |
		in_root tee /etc/apt/sources.list
	printf '%s\n' "Types: deb" "URIs: file:///srv/gpu/public/testing/deb" "Suites: stable" \
		"Components: main" | in_root tee /etc/apt/sources.list.d/old.sources
	in_root sh "$SETUP"
	expect_equal "$(in_root grep -hv '^#' /etc/apt/sources.list /etc/apt/sources.list.d/old.sources)" \
		$'deb file:///srv/gpu/public2/deb stable main\r'
}

test_second_section_is_commented_out() {
	local others=('[first]' enabled=0 baseurl=file:///srv/gpu/public2/rpm '#baseurl=file:///srv/gpu/public/rpm')
	client_root dnf "$SHARED/repo"
	printf '%s\n' "${others[@]}" '[old]' 'baseurl = file:///srv/gpu/public/snapshots/1/rpm/' '' '[last]' |
		cat - <(printf enabled=0) | in_root tee /etc/yum.repos.d/old.repo
	in_root sh "$SETUP"
	expect_equal "$(in_root cat /etc/yum.repos.d/old.repo)" "$(printf '%s\n' "${others[@]}" '# [old]' \
		'# baseurl = file:///srv/gpu/public/snapshots/1/rpm/' '' '[last]' enabled=0)"
}

# The base images of Rocky, Fedora, Amazon Linux and SUSE each lack some of these.
readonly NOT_IN_BASE_IMAGES=(awk cmp diff find xargs which hostname ps pgrep)

test_a_base_image_needs_no_further_tools() {
	local words
	client_root dnf "$SHARED/repo"
	in_root rm -f "${NOT_IN_BASE_IMAGES[@]/#//usr/bin/}"
	printf '%s\n' '[old]' baseurl=file:///srv/gpu/public/rpm | in_root tee /etc/yum.repos.d/old.repo
	words=$(
		exec 2>&1
		in_root sh "$SETUP" --fingerprint "$(repo_fingerprint "$SHARED/repo")"
		client_install gpu-stack-8.0-runtime
		in_root ln -s libgone.so.1.0 /usr/local/cuda/lib64/libgone.so.1
		client_remove gpu-stack-8.0-runtime
		in_root sh "$SETUP" --remove
	)
	expect_contains "$words" "Commented out a second entry"
	expect_lacks "$words" "not found"
	in_root test ! -e /usr/local/cuda-8.0
}

# apt's hooks run where findutils is essential, and a driver's scripts beside DKMS, which needs it.
test_no_script_calls_what_a_base_image_lacks() {
	local names
	names=$(IFS='|' && echo "${NOT_IN_BASE_IMAGES[*]}")
	cd "$TOP/specs"
	matching -rE --include='*.sh' --include='*.conf' "^[^#]*(^|[|&;(!]|\<(if|then|do))\s*($names) " \
		client scripts files >"$OLDPWD/calls"
	expect_no_match -vE '^(client/apt-|(scripts|files)/(driver|graphics|dkms)/).*\<(find|xargs) ' "$OLDPWD/calls"
}

test_old_script_keeps_later_keys() {
	cp -a "$SHARED/repo" repo
	cp repo/public/setup.sh old-setup.sh
	client_create apt repo
	gpu-stack key --repo repo import "$(shared_key second)"
	client_upgrade
	in_root sh -s -- /srv/gpu/public <old-setup.sh
	gpu-stack key --repo repo retire
	client_refresh
}

snapshot_brings_its_own_catalog() {
	client_create "$1" "$SHARED/later" "$GTX_1080"
	expect_contains "$output" "Driver 580.95.05 is the choice"
	expect_status 0 in_root sh "$SETUP" --snapshot 1
	expect_contains "$output" "Driver 535.261.03 is the choice"
}
for_each_manager snapshot_brings_its_own_catalog apt dnf zypper

undoing_names_the_command_for_the_rest() {
	local command
	client_create "$1" "$SHARED/repo" "$GTX_1080"
	client_install gpu-stack-8.0
	command=$(in_root sh "$SETUP" --remove | tail -n 1)
	expect_status 1 in_root gpu-doctor driver
	expect_contains "$output" "uses no gpu-stack repository"
	in_root sh -c "${command/#  zypper/zypper -n}" <<<y
	expect_equal "$(client_packages gpu-)" ""
}
for_each_manager undoing_names_the_command_for_the_rest apt dnf zypper

# expect_remove_undoes_all: --remove succeeds, twice, and leaves no package, key, source or hold.
expect_remove_undoes_all() {
	local packages files
	for _ in 1 2; do
		expect_status 0 in_root sh "$SETUP" --remove
		expect_equal "$output" "This machine no longer uses the gpu-stack repository."
	done
	packages=$(client_packages 'gpu-|gpg-pubkey')
	expect_equal "$packages" ""
	files=$(in_root find /etc -type f -ipath '*gpu-stack*')
	expect_equal "$files" ""
	client_is_clean
}

remove_undoes_a_setup_that_stopped_half_way() {
	cp -a "$SHARED/repo" repo
	find repo -name 'gpu-doctor[-_]*' -delete
	client_root "$1" repo "$GTX_1080"
	expect_status 1 in_root sh "$SETUP"
	expect_contains "$output" "cannot install gpu-stack-release"
	in_root grep -r file:///srv/gpu/public /etc
	expect_remove_undoes_all
}
for_each_manager remove_undoes_a_setup_that_stopped_half_way apt dnf zypper

remove_needs_no_doctor() {
	client_create "$1" "$SHARED/repo" "$GTX_1080"
	if [[ $1 == apt ]]; then
		in_root dpkg --remove --force-depends gpu-doctor
	else
		in_root rpm --erase --nodeps gpu-doctor
	fi
	expect_remove_undoes_all
}
for_each_manager remove_needs_no_doctor apt dnf zypper

test_remove_undoes_packages_that_were_only_unpacked() {
	client_root apt "$SHARED/repo" "$GTX_1080"
	in_root find /srv/gpu/public/deb/ \( -name 'gpu-doctor_*' -o -name 'gpu-stack-release_*' \) \
		-exec dpkg --unpack {} +
	in_root test -x /usr/bin/gpu-doctor
	expect_remove_undoes_all
}

test_own_excludes_stay() {
	client_create dnf "$SHARED/repo" "$GTX_1080"
	in_root sed -i 's/^exclude=/exclude=gpu-stack-*-docs,\n  /' /etc/yum.repos.d/gpu-stack.repo
	in_root gpu-doctor driver --forget
	expect_equal "$(in_root grep -A9 exclude /etc/yum.repos.d/gpu-stack.repo)" 'exclude=gpu-stack-*-docs'
}

# With /opt/old first on its PATH, setup.sh sees apt 1.0. The apt that runs is still a current one.
pretend_apt_1_0() {
	mkdir old
	cat >old/dpkg-query <<-'END'
		#!/bin/sh
		case $* in
		*" apt") echo 1.0.1ubuntu2 ;;
		*) exec /usr/bin/dpkg-query "$@" ;;
		esac
	END
	chmod +x old/dpkg-query
	root_bind old /opt/old
}

test_apt_1_0_takes_the_older_catalog_of_a_snapshot() {
	client_root apt "$SHARED/later" "$GTX_1080"
	pretend_apt_1_0
	expect_status 0 in_root env PATH=/opt/old:/usr/bin sh "$SETUP"
	expect_contains "$output" "Driver 580.95.05 is the choice"
	expect_status 0 in_root env PATH=/opt/old:/usr/bin sh "$SETUP" --snapshot 1
	expect_contains "$output" "Driver 535.261.03 is the choice"
	client_is_clean
}

test_apt_1_0_gets_no_signed_by() {
	client_root apt "$SHARED/repo"
	pretend_apt_1_0
	in_root env PATH=/opt/old:/usr/bin sh "$SETUP"
	expect_lacks "$(in_root cat /etc/apt/sources.list.d/gpu-stack.list)" signed-by
	in_root cmp /etc/apt/trusted.gpg.d/gpu-stack.gpg /srv/gpu/public/gpu-stack.gpg

	in_root sh "$SETUP"
	expect_contains "$(in_root cat /etc/apt/sources.list.d/gpu-stack.list)" signed-by
	in_root test ! -e /etc/apt/trusted.gpg.d/gpu-stack.gpg
}

test_https_transport_comes_before_the_entry_that_needs_it() {
	client_root apt "$SHARED/repo"
	in_root rm /usr/lib/apt/methods/https
	mkdir old
	cat >old/apt-get <<-'END'
		#!/bin/sh
		[ -e /etc/apt/sources.list.d/gpu-stack.list ] || echo "$*" >>/tmp/before-the-entry
		[ "$1" = update ]
	END
	chmod +x old/apt-get
	root_bind old /opt/old
	expect_status 1 in_root env PATH=/opt/old:/usr/bin sh "$SETUP" https://127.0.0.1
	expect_contains "$output" "cannot install apt-transport-https"
	expect_contains "$(in_root cat /tmp/before-the-entry)" $'update\ninstall '
}

# apt 1.0 reads only a package's first pin, and upgrades to no version that this does not match.
test_apt_1_0_pin_matches_all_but_the_barred_releases() {
	local pattern
	publish_downloads repo cuda_8.0.27_linux.run NVIDIA-Linux-x86_64-361.62.run
	client_root apt repo "$TESLA_K80"
	in_root touch /usr/lib/x86_64-linux-gnu/libapt-pkg.so.4.12
	in_root sh "$SETUP"
	IGNORE=kernel-too-new client_install gpu-stack-8.0
	pattern=$(in_root grep -m1 -A1 '^Package: gpu-stack-8.0 ' /etc/apt/preferences.d/gpu-stack |
		sed -n 's|^Pin: version /\(.*\)/$|\1|p')
	expect_equal "$(printf '%s-1\n' 5.1.10 8.0 8.0.{27,27.1,4,44,440,61} | grep -E "$pattern" | xargs)" \
		"5.1.10-1 8.0-1 8.0.27-1 8.0.27.1-1 8.0.4-1 8.0.440-1"
}

test_failed_move_is_not_blamed_on_the_pins() {
	publish_quick_drivers repo 535.{230.02,247.01}
	client_create apt repo "$GTX_1080"
	client_install gpu-stack-driver-535
	in_root tee /etc/apt/apt.conf.d/99fail <<<'DPkg::Pre-Invoke { "false"; };'
	expect_status 1 in_root gpu-doctor driver 535.230.02
	expect_lacks "$output" barred
}

# From EL10 on, each key is a file KEYID.pub instead of an entry in a keyring of GnuPG's.
index_keys() {
	in_root sh -c 'cd /var/cache/*dnf*/gpu-stack-*/pubring &&
		if [ -e trustdb.gpg ]; then gpg --homedir . --with-colons --list-keys; else ls; fi' |
		awk -F '[:.]' '$1 == "pub" { print $5 } $2 == "pub" { print $1 }'
}

test_dnf_forgets_the_keys_that_the_machine_no_longer_trusts() {
	local fingerprint
	gpu-stack key --repo other import "$(shared_key second)"
	publish_downloads other cuda_8.0.27_linux.run
	fingerprint=$(repo_fingerprint other)
	client_create dnf "$SHARED/repo"
	root_bind other /srv/gpu
	in_root sh "$SETUP"
	expect_equal "$(index_keys)" "${fingerprint: -16}"
	in_root sh "$SETUP" --remove
	expect_equal "$(in_root find /var/cache -path '*/gpu-stack-*/pubring')" ""
}

test_missing_epel_is_reported() {
	client_root dnf "$SHARED/repo" "$GTX_1080"
	in_root grep -Eq '^ID="?(rocky|almalinux|centos)' /etc/os-release ||
		skip "this distribution has no package epel-release"
	in_root rm /usr/sbin/dkms
	expect_status 0 in_root sh "$SETUP"
	expect_contains "$output" "install epel-release"
}

run_tests "$@"
