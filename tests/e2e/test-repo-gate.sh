#!/bin/bash
# The gate: each rule refuses a lab's recipe that breaks it, and passes a twin that does not.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/downloads.sh"
source "$TOP/tests/lib/release.sh"

# product NAME [KEY...]: recipes in ./specs that make the package NAME, with these keys, from
# NAME-VERSION.tar. Versions 1 and 2 of that are written too.
product() {
	mkdir -p specs
	cat >"specs/$1-archive.yaml" <<-EOF
		summary: $1
		product: $1
		match: [$1.lab]
		facts: {version: {name: '-(\d+)\.tar'}}
	EOF
	printf '%s\n' "extends: common" "group: $1" "split: [{from: '**', drop: unused}]" packages: "  main:" \
		"    "{"name: $1","summary: $1","description: $1","keep-empty: yes"} >"specs/$1.yaml"
	(($# < 2)) || printf '    %s\n' "${@:2}" >>"specs/$1.yaml"
	local version
	for version in 1 2; do
		echo "$version" >"$1.lab"
		[[ -e $1-$version.tar ]] || tar -cf "$1-$version.tar" "$1.lab"
	done
}

expect_passes() {
	build_into repo --specs specs "$@"
}

# expect_stopped MESSAGE COMMAND [ARGUMENT...]: it fails with the message, and changes nothing.
expect_stopped() {
	[[ -e repo ]] || repo_create repo
	mkdir -p repo/public
	tree_state repo/{public,records} >before
	expect_status 1 gpu-stack "$2" --repo repo --specs specs "${@:3}"
	expect_contains "$output" "$1"
	tree_state repo/{public,records} | diff before -
}

# released_build REPO ARGUMENT...: the earlier release has no gate to speak of.
released_build() {
	[[ -e $1 ]] || with_release repo_create "$1"
	with_release build_into "$1" --specs specs "${@:2}"
}

test_a_package_that_no_stack_pulls_in_must_resolve() {
	local format
	for format in deb rpm; do
		product tool "depends: [{value: libnowhere1, when: format = $format}]"
		expect_stopped "the $format tool 1-1 cannot be installed" build tool-1.tar
		expect_contains "$output" libnowhere1
		expect_contains "$output" "add it to distros.yaml"
	done
	# A lab's list adds to the built-in one, which has make.
	product tool "depends: [libnowhere1, make]"
	printf -- '- {format: %s, since: {%s}, supplies: [libnowhere1]}\n' deb 'debian: "12"' rpm 'rhel: "9"' \
		>specs/distros.yaml
	expect_passes tool-1.tar
}

test_an_older_version_must_resolve_too() {
	product library
	product tool "depends: ['library = {{version}}']"
	expect_stopped "the deb tool 1-1 cannot be installed" build tool-{1,2}.tar library-2.tar
	expect_contains "$output" "the rpm tool 1-1 cannot be installed"
	expect_lacks "$output" "tool 2-1"
	expect_passes {tool,library}-{1,2}.tar
	expect_stopped "the deb tool 1-1 cannot be installed" remove library=1
	expect_stopped "the deb tool 1-1 cannot be installed" remove library=1 --dry-run
	expect_status 0 gpu-stack remove --repo repo library=1 tool=1
}

test_a_removal_is_checked_through_provided_names() {
	product library "provides: [engine]"
	product middle "depends: [engine]"
	product tool "depends: [middle]"
	expect_passes {library,middle,tool}-1.tar
	expect_stopped "the rpm tool 1-1 cannot be installed" remove library
}

test_a_fabric_manager_waits_for_its_driver() {
	local packages
	product spare
	stand_ins . fabricmanager-linux-x86_64-535.261.03-archive.tar.xz NVIDIA-Linux-x86_64-535.{216.01,261.03}.run
	expect_passes fabricmanager-* NVIDIA-Linux-x86_64-535.216.01.run
	expect_contains "$output" "needs gpu-stack-driver-535=535.261.03, which is missing"
	packages=$(repo_packages repo)
	expect_lacks "$packages" fabricmanager
	expect_passes NVIDIA-Linux-x86_64-535.261.03.run
	expect_contains "$(repo_packages repo)" "gpu-stack-driver-535-fabricmanager 535.261.03-1"
	expect_status 0 gpu-stack remove --repo repo gpu-stack-driver-535=535.261.03
	packages=$(repo_packages repo)
	expect_lacks "$packages" fabricmanager
}

test_a_dry_run_checks_packages_that_it_does_not_write() {
	product one "files: [{to: /opt/one, text: x}]"
	product two
	product spare
	expect_passes {one,two,spare}-1.tar
	product two "files: [{to: /opt/one, text: x, when: format = rpm}]"
	expect_stopped "the rpms one 1-1 and two 1-2 can be installed together" remove spare --dry-run
	product two "files: [{to: /opt/two, text: x}]"
	expect_status 0 gpu-stack remove --repo repo spare --dry-run
}

test_packages_that_install_together_share_no_path() {
	local both="one 1-1 and two 1-1 can be installed together, and both have"
	product one "files: [{to: /opt/lab/file, text: x}, {to: /opt/lab/link, link: .}, {to: /lib/lab, text: x}]"
	expect_passes one-1.tar
	product two "files: [{to: /opt/lab/file, text: x}]"
	expect_stopped "the debs $both /opt/lab/file" build two-1.tar
	expect_contains "$output" "gpu-stack remove"
	product two "files: [{to: /opt/lab/file, text: x, when: format = rpm}]"
	expect_stopped "the rpms $both /opt/lab/file" build two-1.tar
	product two "files: [{to: /opt/lab/file/below, text: x}]"
	expect_stopped "$both /opt/lab/file, as a file and as a folder" build two-1.tar
	product two "files: [{to: /opt/lab/link/below, text: x, when: format = deb}]"
	expect_stopped "$both /opt/lab/link, as a link and as a folder" build two-1.tar
	product two "files: [{to: /opt/lab, text: x}]"
	expect_stopped "$both /opt/lab, as a folder and as a file" build two-1.tar
	product two "files: [{to: /usr/lib/lab, text: x}]"
	expect_stopped "$both /lib/lab" build two-1.tar
	product two "files: [{to: /opt/lab/other, text: x}]"
	expect_passes {one,two}-{1,2}.tar
}

test_packages_that_exclude_each_other_may_share_a_path() {
	local file="files: [{to: /opt/file, text: x}]"
	product one "$file" "provides: [engine]"
	product two "$file" "conflicts: [one < 2]"
	expect_stopped "one 2-1 and two 1-1 can be installed together" build one-{1,2}.tar two-1.tar
	product two "$file" "conflicts: [engine]"
	product guard "conflicts: [one, two]"
	product three "$file" "depends: [guard]"
	expect_passes one-{1,2}.tar {two,three,guard}-1.tar
	# Neither of the two changes here.
	product guard "conflicts: [{value: one, when: version = 1}, two]"
	expect_stopped "and three 1-1 can be installed together" build guard-2.tar
}

test_only_a_deb_may_replace_the_files_of_a_package_that_it_names() {
	product one "files: [{to: /opt/file, text: x}]" "provides: [engine]"
	product two "files: [{to: /opt/file, text: x}]" "replaces: [one]"
	expect_stopped "the rpms one 1-1 and two 1-1" build {one,two}-1.tar
	product two "files: [{to: /opt/file, text: x, when: format = deb}]" "replaces: [engine, one < 1]"
	expect_stopped "the debs one 1-1 and two 1-1" build {one,two}-1.tar
	product two "files: [{to: /opt/file, text: x, when: format = deb}]" "replaces: [engine, one < 2]"
	expect_passes {one,two}-1.tar
	install_files repo "one|two"
}

test_no_link_dangles() {
	local target
	product library "files: [{to: /opt/real/lib/file, text: x}, {to: /opt/short, link: real/lib}]"
	product stranger "files: [{to: /opt/stranger, link: /bin/sh}, {to: /opt/null, link: ../dev/null}]"
	expect_passes {library,stranger}-1.tar
	for target in nowhere /opt/stranger link short/../short real/lib/file/below /usr/local/cuda/bin; do
		product tool "depends: [library]" "files: [{to: /opt/link, link: $target}]"
		expect_stopped "the deb tool 1-1 has the link /opt/link -> $target, which dangles" build tool-1.tar
	done
	expect_contains "$output" "add it to link-targets.yaml"
	product tool "files: [{to: /opt/link, link: /usr/bin/python3, when: format = rpm}]"
	expect_stopped "the rpm tool 1-1 has the link" build tool-1.tar
	printf '%s\n' "supplied: [/usr/bin/python*]" "alternatives: {/opt/default: /opt/r*}" >specs/link-targets.yaml
	product tool "depends: [library]" "files: [{to: '/opt/link{{index}}', link: '{{item}}', each: targets}]" \
		"facts: {targets: short/file /opt/short/../lib/file link0 /usr/bin/python3 default/lib/file}"
	expect_passes tool-1.tar
	install_files repo "library|tool"
	[[ -f deb/opt/link2 && -f rpm/opt/link2 ]]
	# The link's own package does not change here.
	product library "files: [{to: /opt/real/lib/file, text: x}, {to: /opt/short, link: real/lib, when: version = 1}]"
	expect_stopped "the deb tool 1-1 has the link /opt/link0 -> short/file" build library-2.tar
}

test_a_link_holds_with_every_choice_among_dependencies() {
	product one "provides: [engine]" "conflicts: [engine]" "files: [{to: /opt/engine, text: x}]"
	product two "provides: [engine]" "conflicts: [engine]"
	product tool "depends: [engine]" "files: [{to: /opt/link, link: engine}]"
	expect_stopped "which dangles" build {one,two,tool}-1.tar
	product two "provides: [engine]" "conflicts: [engine]" "files: [{to: /opt/engine, text: x}]"
	expect_passes {one,two,tool}-1.tar
}

test_a_file_that_changed_on_disk_is_not_signed_again() {
	local file=deb/pool/main/one_1-1_amd64.deb
	product one
	product two
	expect_passes one-1.tar
	cp "repo/public/$file" whole
	flip_bit "repo/public/$file" 200
	touch -r whole "repo/public/$file"
	expect_stopped "$file: its SHA-256 is not the one that was signed" build two-1.tar
	expect_contains "$output" "verify --repair"
	cp whole "repo/public/$file"
	expect_passes two-1.tar
}

# change_checked FILE SCRIPT: edits a checked file with sed, and gives it the checksum that fits.
change_checked() {
	tail -n +2 "$1" | sed "$2" >changed
	echo "sha256 $(sha256sum <changed | cut -d ' ' -f 1)" | cat - changed >"$1"
}

test_the_index_must_agree_with_the_manifest_and_the_records() {
	local fragments=repo/records/entries/one_1-1
	product one
	product two
	expect_passes one-1.tar
	cp "$fragments" whole
	change_checked "$fragments" 's/^Size: /&1/'
	expect_stopped "one_1-1_amd64.deb: its size or SHA-256 differs between the index and the manifest" \
		build two-1.tar
	cp whole "$fragments"
	change_checked "$fragments" 's/<name>one/&s/'
	expect_stopped "one-1-1.x86_64.rpm: the records have it, and the index does not" build two-1.tar
	sed 's/^Priority/Qriority/' whole >"$fragments"
	expect_stopped "$fragments is damaged" build two-1.tar
}

# The file holds the four indexes' texts, each ended by a NUL, after any line with its checksum.
index_texts() {
	local file
	for file in repo/records/entries/*; do
		head -z -n 4 "$file" | sed '1{/^sha256 /d}'
	done
}

test_fragments_are_made_again_with_the_same_bytes() {
	product tool "depends: [make]" "conflicts: [other < 2]" "hooks: [ldconfig]" \
		"files: [{to: /etc/tool, text: x, config: yes}, {to: '/usr/bin/a <b> & c', link: /etc/tool}]"
	released_build repo tool-1.tar
	index_texts >released
	grep -qa "a &lt;b&gt; &amp; c" released
	rm repo/records/entries/*
	expect_status 0 gpu-stack verify --repo repo --repair
	index_texts | cmp released -
	expect_passes tool-2.tar
	index_texts >written
	rm repo/records/entries/*
	expect_status 0 gpu-stack verify --repo repo --repair
	index_texts | cmp written -
}

# Real apt, dpkg and rpm confirm the faults, on packages of the release that still published them.
test_faults_that_are_published_already_trap_nobody() {
	local repo
	product needy "depends: [libnowhere1]"
	product one "files: [{to: /opt/file, text: one}]"
	product two "files: [{to: /opt/file, text: two}]"
	product linker "files: [{to: /opt/link, link: nowhere}]"
	product spare
	released_build repo {needy,one,two,linker}-1.tar

	apt_accepts "file://$PWD/repo/public" repo/public/gpu-stack.asc
	expect_status 100 env APT_CONFIG=apt-home/apt.conf apt-get -s install needy
	expect_contains "$output" "libnowhere1 but it is not installable"
	install_files repo "one|linker"
	[[ -L deb/opt/link && ! -e deb/opt/link && -L rpm/opt/link && ! -e rpm/opt/link ]]
	if ((EUID == 0)); then
		expect_status 1 dpkg --root="$PWD/deb" --log=/dev/null --force-bad-path -i "$(published repo deb two)"
		expect_contains "$output" "trying to overwrite '/opt/file'"
		expect_status 1 rpm --root "$PWD/rpm" --dbpath /var/lib/rpm -i --nosignature "$(published repo rpm two)"
		expect_contains "$output" "file /opt/file from install of two"
	fi

	gpu-stack mirror --repo replica --key repo/public/gpu-stack.asc "file://$PWD/repo/public"
	for repo in repo replica; do
		expect_status 1 gpu-stack verify --repo "$repo"
		expect_contains "$output" "stable: the deb needy 1-1 cannot be installed"
		expect_contains "$output" "stable: the debs one 1-1 and two 1-1 can be installed together"
		expect_contains "$output" "stable: the rpm linker 1-1 has the link /opt/link -> nowhere"
		expect_lacks "$output" --repair
	done

	# A new release of a faulty package is no new fault, but a new version is.
	product needy "depends: [libnowhere1]" "section: science"
	product linker "files: [{to: /opt/link, link: nowhere}]" "section: science"
	expect_passes spare-1.tar
	expect_contains "$output" "as in snapshot 1, the deb needy 1-2 cannot be installed"
	expect_stopped "the deb needy 2-1 cannot be installed" build needy-2.tar
	expect_passes --channel testing spare-2.tar
	expect_status 0 gpu-stack promote --repo repo
	expect_status 0 gpu-stack remove --repo repo --channel testing needy two linker
	expect_status 0 gpu-stack promote --repo repo
	expect_status 0 gpu-stack verify --repo repo
	expect_status 0 gpu-stack rollback --repo repo
	expect_contains "$output" "one 1-1 and two 1-1 can be installed together"
}

run_tests "$@"
