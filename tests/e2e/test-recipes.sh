#!/bin/bash
# Recipes are strict about names, and those that were written for an earlier release still work.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/repo.sh
source "$TOP/tests/lib/repo.sh"
# shellcheck source=../lib/release.sh
source "$TOP/tests/lib/release.sh"

readonly TOOLKIT=cuda_8.0.27_linux.run
export SOURCE_DATE_EPOCH=1700000000

set_up() {
	local name
	"$TOP/tests/fixtures/stand-ins.py" downloads "$TOOLKIT"
	for name in tool other; do
		mkdir -p "$name/bin"
		echo "$name" >"$name/bin/$name"
		tar -czf "downloads/$name.tgz" "$name"
	done
}

# write PATH LINE...: a file of the lab's specs.
write() {
	mkdir -p "specs/$(dirname "$1")"
	printf '%s\n' "${@:2}" >"specs/$1"
}

# write_addon NAME [FACTS [LINE...]]: the download recipe for NAME.tgz.
write_addon() {
	write "$1.yaml" 'product: addon' "match: [bin/$1]" \
		"facts: {name: $1, version: '1', cuda: '8.0', ${2:-}}" "${@:3}"
}

# publish REPOSITORY [PATH...]
publish() {
	repo_create "$1"
	gpu-stack build --repo "$1" --accept-license --specs specs "$SHARED/downloads" "${@:2}"
}

# deb NAME: the path of that package in ./repo.
deb() {
	find -L repo/public/deb -name "$1_*.deb" | nonempty
}

# expect_mistakes FILE: each line of the input is the file's text, a |, and the message after its
# name. The download is a toolkit, which reaches none of them.
expect_mistakes() {
	local text message
	while IFS='|' read -r text message; do
		write "$1" "$(printf '%b' "$text")"
		expect_status 1 gpu-stack inspect --specs specs "$SHARED/downloads/$TOOLKIT"
		expect_contains "$output" "specs/$1:$message"
	done
}

test_a_download_recipe_is_checked_without_its_download() {
	expect_mistakes mine.yaml <<-'EOF'
		match: [a]\nlayout:\n  - {when: "sereis < 5"}|3: there is no fact 'sereis'; did you mean 'series'?
		match: [a]\nlayout:\n  - {when: "!typo"}|3: there is no fact 'typo'
		match: [a]\nlayout:\n  - {when: order and typo}|3: there is no fact 'typo'
		match: [a]\nlayout:\n  - {when: version or cuda}|3: 'version or cuda' is no condition
		match: [a]\nlayout:\n  - {when: "version < {{cuda}}"}|3: 'version < {{cuda}}' is no condition
		match: [a]\nunwrap:\n  - {}\n  - {from: [a, "{{typo}}"]}|4: there is no fact 'typo'
		match: [a]\nlayout:\n  - {refuse: "{{typo}}"}|3: there is no fact 'typo'
		match: [a]\nlayout:\n  - {replace: {a: "{{typo}}"}}|3: there is no fact 'typo'
		match: [a]\nlayout:\n  - {append: "{{> files/typo}}"}|3: the specs hold no file files/typo
		match: [a]\nlayout:\n  - {forbid: "("}|3: Error while compiling
		match: [a]\nlabel: "("|2: Error while compiling
		match: [a]\nformat: [tar, tgz]|2: format must be driver-runfile,
		match: [a]\nproduct: adon|2: there is no product 'adon'; did you mean 'addon'?
		match: [a]\nreaders: [library-link]|2: there is no reader 'library-link'; did you mean 'library-links'?
		match: [a]\nfacts:\n  unused: [a, "{{typo}}"]|3: there is no fact 'typo'
		match: [a]\nfacts:\n  a: {agree: [{value: a, when: typo}]}|3: there is no fact 'typo'
		match: [a]\nfacts:\n  a: {path: "{{typo}}"}|3: there is no fact 'typo'
		match: [a]\nfacts:\n  a: {hint: cdua}|3: there is no hint 'cdua'; did you mean 'cuda'?
		match: [a]\nfacts:\n  a: {probe: typo}|3: there is no probe 'typo'
		match: [a]\nfacts:\n  awaits: haeders|3: there is no fact 'haeders'; did you mean 'headers'?
		match: [a]\nfacts:\n  awaits: {value: typo, when: cuda}|3: there is no fact 'typo'
		match: [a]\nfacts:\n  a: {table: compat/typo.tsv, column: a}|3: the specs hold no file compat/typo.tsv
		match: [a]\nfacts:\n  a: {table: compat/cuda.tsv, column: typo}|3: compat/cuda.tsv has no column 'typo'
		match: [a]\nfacts:\n  a: {table: compat/cuda.tsv, where: {typo: a}, column: series}|3: compat/cuda.tsv has no column 'typo'
	EOF
}

test_a_product_recipe_is_checked_without_its_download() {
	expect_mistakes addon.yaml <<-'EOF'
		extends: addon\ngroup: "{{typo}}"|2: there is no fact 'typo'
		extends: addon\nroot: "{{#if typo}}/opt{{/if}}"|2: there is no fact 'typo'
		extends: addon\njoins: tookit|2: joins must be toolkit
		extends: addon\nfor-each: tookit|2: for-each must be toolkit
		extends: addon\nsplit:\n  - {from: a, package: mian}|3: 'mian' is not among 'packages'
		extends: addon\npackages:\n  mian: {section: a}|3: 'name' is missing from the package 'mian'
		extends: addon\neach-package:\n  when: typo|3: there is no fact 'typo'
		extends: addon\neach-package:\n  depends: [{value: a, each: no_such_fact}]|3: there is no fact 'no_such_fact'
		extends: addon\neach-package:\n  depends: [{value: a, when: format = dep}]|3: the format is deb or rpm, never 'dep'
		extends: addon\neach-package:\n  depends: ["{{offered_cudn}}"]|3: there is no fact 'offered_cudn'; did you mean 'offered_cudnn'?
		extends: addon\neach-package:\n  summary: "{{#each typo}}a{{/each}}"|3: there is no fact 'typo'
		extends: addon\neach-package:\n  facts: {unused: "{{typo}}"}|3: there is no fact 'typo'
		extends: addon\neach-package:\n  hooks: [{value: typo, when: order}]|3: scripts/typo holds no script
		extends: addon\neach-package:\n  files: [{to: a, template: files/typo}]|3: the specs hold no file files/typo
		extends: addon\neach-package:\n  files: [{to: a, copy: files/typo}]|3: the specs hold no file files/typo
		extends: addon\neach-package:\n  when: needs_python|3: there is no fact 'needs_python'; if it is optional, declare it in the recipe's facts as needs_python: ""
		extends: addon\neach-package:\n  files: [{to: a, licence: files/typo}]|3: the specs hold no file files/typo
		extends: addon\neach-package:\n  files: [{to: a, link: b, each: typo}]|3: there is no fact 'typo'
	EOF
}

test_templates_are_checked_without_their_packages() {
	local path
	for path in files/driver/udev.rules scripts/dkms/before-remove.sh scripts/parts/unregister.sh \
		scripts/rpm/after-transaction.sh; do
		expect_mistakes "$path" <<-'EOF'
			a\n# {{#if flavuor}}\n# {{/if}}|2: there is no fact 'flavuor'; did you mean 'flavour'?
			{{#if order}}\n\n{{typo}}\n{{/if}}|3: there is no fact 'typo'
		EOF
		rm -r specs
	done
	expect_mistakes formats.yaml <<-'EOF'
		deb:\n  facts: {libdir: a, libdir32: a, xorg_modules: a, systemd: a}\n  libraries: {a: "{{glbic}}"}|3: there is no fact 'glbic'
	EOF
}

test_a_name_that_is_made_from_facts_is_checked_when_it_is_used() {
	write_addon tool 'awaits: "{{name}}s"'
	expect_status 1 gpu-stack inspect --specs specs "$SHARED/downloads/tool.tgz"
	expect_contains "$output" "specs/tool.yaml:3: there is no fact 'tools'"

	write_addon tool
	write addon.yaml 'extends: addon' 'each-package: {files: [{to: a, template: "files/{{name}}"}]}'
	write files/tool '{{#if order}}' '{{#if typo}}{{/if}}' '{{/if}}'
	expect_status 1 gpu-stack inspect --specs specs "$SHARED/downloads/tool.tgz"
	expect_contains "$output" "specs/files/tool:2: there is no fact 'typo'"
}

test_the_page_and_setup_are_strict() {
	local path
	for path in web/index.html client/setup.sh; do
		write "$path" '{{#if url and ulr}}{{/if}}'
		repo_create repo
		expect_status 1 gpu-stack build --repo repo --accept-license --specs specs \
			"$SHARED/downloads/$TOOLKIT"
		expect_contains "$output" "specs/$path:1: there is no fact 'ulr'; did you mean 'url'?"
		rm -r specs repo
	done
}

test_a_fact_of_only_some_downloads_is_empty_for_the_others() {
	write_addon tool 'wants: make perl, extra: more'
	write_addon other
	write addon.yaml 'extends: addon' 'facts: {extra: "", unset: ""}' 'each-package:' \
		'  maintainer: "a<{{wants}}|{{extra}}|{{unset}}|{{applies_to}}>"' \
		'  suggests: [{value: "{{item}}", each: wants}, {value: none, when: "!wants"}]'
	publish repo
	expect_equal "$(dpkg-deb -f "$(deb gpu-stack-8.0-tool)" Maintainer)" "a<make perl|more||>"
	expect_equal "$(dpkg-deb -f "$(deb gpu-stack-8.0-tool)" Suggests)" "make, perl"
	expect_equal "$(dpkg-deb -f "$(deb gpu-stack-8.0-other)" Maintainer)" "a<|||>"
	expect_equal "$(dpkg-deb -f "$(deb gpu-stack-8.0-other)" Suggests)" none
}

test_yes_and_no_are_conditions() {
	write_addon tool
	write addon.yaml 'extends: addon' 'each-package:' '  suggests:' \
		'    - {value: aa, when: yes}' '    - {value: bb, when: no}' '    - {value: cc, when: true and cuda}' \
		'    - "{{#if cuda and false}}dd{{else}}ee{{/if}}"'
	publish repo
	expect_equal "$(dpkg-deb -f "$(deb gpu-stack-8.0-tool)" Suggests)" "aa, cc, ee"
}

test_a_misspelt_phase_is_refused_unless_that_phase_has_a_script() {
	write scripts/lab/after-remove.sh true
	write scripts/lab/after-instal.sh true
	write addon.yaml 'extends: addon' 'each-package: {hooks: [lab]}'
	expect_status 1 gpu-stack inspect --specs specs "$SHARED/downloads/$TOOLKIT"
	expect_contains "$output" "after-instal.sh: there is no phase 'after-instal'; did you mean 'after-install'?"
	write scripts/lab/after-install.sh true
	gpu-stack inspect --specs specs "$SHARED/downloads/$TOOLKIT"
}

test_a_fact_does_not_reach_another_product() {
	write_addon tool 'wants: make'
	write nccl.yaml 'extends: nccl' 'each-package: {when: wants}'
	expect_status 1 gpu-stack inspect --specs specs "$SHARED/downloads/tool.tgz"
	expect_contains "$output" "specs/nccl.yaml:2: there is no fact 'wants'"

	rm specs/nccl.yaml
	write addon.yaml 'extends: addon' 'each-package: {section: "a{{flavour}}"}'
	expect_status 1 gpu-stack inspect --specs specs "$SHARED/downloads/tool.tgz"
	expect_contains "$output" "specs/addon.yaml:2: there is no fact 'flavour' here"
}

test_an_addon_without_a_name_is_refused() {
	write tool.yaml 'product: addon' 'match: [bin/tool]' 'facts: {version: "1", cuda: "8.0"}'
	expect_status 1 gpu-stack inspect --specs specs "$SHARED/downloads/tool.tgz"
	expect_contains "$output" "tool.tgz: its recipe needs the fact 'name'"
}

test_a_frame_may_place_hooks_through_another_template() {
	write_addon tool
	write lint-directives.txt '# lint'
	write scripts/deb/after-install.sh '#!/bin/sh' '  # lint off' '# {{> scripts/parts/body.sh}}'
	write scripts/parts/body.sh '# {{package}}' '	# {{ hooks }}'
	write scripts/ldconfig-trigger/after-install.sh '# shellcheck stays' ldconfig
	publish repo
	expect_equal "$(dpkg-deb -I "$(deb gpu-stack-8.0-tool)" postinst)" \
		$'#!/bin/sh\n# gpu-stack-8.0-tool\n# shellcheck stays\nldconfig'
	dpkg-deb -e "$(deb gpu-stack-8.0-toolkit)" without-hooks
	[[ ! -e without-hooks/postinst ]] || fail "a package without hooks has a script"
}

# The repository's own packages carry the program and its tables, which recipes do not decide.
package_digests() {
	(cd "$1/public" && find -L . -regextype egrep -regex '.*/gpu-stack-(driver|[0-9]).*\.(deb|rpm)' \
		-exec sha256sum {} + | sort -k 2)
}

# expect_same_as_release RELEASE [PATH...]: both programs make the same packages with ./specs.
expect_same_as_release() {
	PATH=$1/build:$PATH publish by-release "${@:2}"
	publish repo "${@:2}"
	expect_same "$(package_digests repo)" "$(package_digests by-release)"
}

test_the_specs_of_an_earlier_release_give_its_packages() {
	local release
	release=$(built_release)
	write_addon tool
	write_addon other
	cp -R "$release"/specs/{recipes,scripts,files,formats.yaml} specs
	"$TOP/tests/fixtures/stand-ins.py" more NVIDIA-Linux-x86_64-{340.108,535.261.03}.run \
		cuda_8.0.61_375.26_linux.run cuda_8.0.61.2_linux.run cudnn-8.0-linux-x64-v5.1.tgz \
		cuda_12.1.1_530.30.02_linux.run nccl_2.18.3-1+cuda12.1_x86_64.txz \
		fabricmanager-linux-x86_64-535.261.03-archive.tar.xz
	expect_same_as_release "$release" more
}

test_a_lab_may_test_facts_that_have_no_value() {
	local release
	release=$(built_release)
	write_addon tool 'wants: make' 'layout:' '  - {when: patch and series < 5, drop: never}' '  - {}'
	write_addon other
	write common.yaml 'extends: common' 'each-package:' '  suggests:' \
		'    - {value: "{{item}}", each: wants}' \
		'    - {value: "module-{{flavour}}", when: flavour}' \
		'    - {value: guarded, when: "!unguarded and !gpus and !modules and !item"}' \
		'    - "a{{#each offered_cudnn}}{{item}}{{/each}}{{offered_nccl}}"'
	write nccl.yaml 'extends: nccl' 'packages: {dev: {offer: nccl}}'
	write release.yaml 'extends: release' 'each-package: {summary: "{{url}}{{fingerprint}}"}'
	write scripts/ldconfig/after-install.sh '# {{#if has_lib}}' '# {{package}}' '# {{/if}}' ldconfig
	write scripts/rpm/before-remove.sh '#!/bin/sh' '# {{#if flavour}}' '# {{hooks}}' '# {{/if}}'
	# The built-in specs have changed since, so what the lab does not write is the release's.
	tar -cC "$release/specs" scripts files | tar -xC specs --skip-old-files
	cp "$release"/specs/recipes/products/{addon,driver,driver-files,framework-deps,toolkit}.yaml specs
	expect_same_as_release "$release"
	expect_contains "$(dpkg-deb -f "$(deb gpu-stack-8.0-tool)" Suggests)" "make, guarded, a"
}

run_tests "$@"
