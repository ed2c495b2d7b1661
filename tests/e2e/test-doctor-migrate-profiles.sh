#!/bin/bash
# What a migration does to shell profiles.
# shellcheck source=tests/lib/harness.sh disable=SC2016,SC1003
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/doctor.sh"
source "$TOP/tests/lib/migrate.sh"

readonly OLD=/usr/local/cuda-6.5

# expect_whole CAUSE "NUMBER..." LINE...: that profile is unchanged, and those of its lines are listed.
expect_whole() {
	local profile=/home/lab/${NAME:-.bashrc} listed
	host_runfile_toolkit host 6.5.14
	host_file host "$profile" "${@:3}"
	cp "host$profile" original
	expect_status 0 gpu-doctor migrate --root host --apply
	cmp original "host$profile"
	expect_contains "$output" "$profile is not edited: $1"
	listed=$(sed -n "s|.*Take the old CUDA out of $profile:\([0-9]*\):.*|\1|p" <<<"$output" | xargs)
	expect_equal "$listed" "$2"
	rm "host$profile"
}

test_a_profile_whose_meaning_would_change_is_left_whole() {
	make_toolkit_host
	expect_whole "another line uses CUDA_HOME" "1 2 3" "export CUDA_HOME=$OLD" 'X=$CUDA_HOME/samples' \
		'LD_LIBRARY_PATH+=$CUDA_HOME/lib64'
	expect_whole "line 1" 1 "LD_LIBRARY_PATH=$OLD/lib64 echo my-daemon-started"
	expect_whole "line 2" 2 'export X=1 \' "  CUDA_HOME=$OLD"
	expect_whole "line 1" 1 "export PATH=\"$OLD/bin:" '$PATH"' X=1
	expect_whole "line 2" 2 'cat <<EOF' "export PATH=$OLD/bin:\$PATH" EOF
	expect_whole "line 2" 2 'paths=(' "CUDA_HOME=$OLD" ')'
	expect_whole "line 2" "1 2" "[ -n \"\$CUDA\" ] || true; CUDA=$OLD" 'PATH=$CUDA/bin:$PATH'
	expect_whole "it has carriage returns" 1 "export PATH=\$PATH:$OLD/bin"$'\r'
	NAME=.cshrc expect_whole "another line uses LD_LIBRARY_PATH" "1 2" "setenv LD_LIBRARY_PATH $OLD/lib64" \
		'setenv LD_LIBRARY_PATH /opt/lib:${LD_LIBRARY_PATH}'
	host_file host /home/lab/.profile 'export INCLUDE=$CUDA_HOME/include'
	expect_whole "/home/lab/.profile uses CUDA_HOME" 1 "export CUDA_HOME=$OLD"
	ln host/home/lab/.{profile,zshrc}
	NAME=.profile expect_whole "it has other hard links" 1 "export PATH=$OLD/bin:\$PATH"
}

test_a_linked_profile_keeps_its_link_and_its_attributes() {
	make_toolkit_host
	host_file host /home/lab/dotfiles/bashrc 'cuda() {' "	export PATH=$OLD/bin:\$PATH" '}' \
		"alias nvcc=$OLD/bin/nvcc"
	host_link host /home/lab/.bashrc dotfiles/bashrc
	host_link host /home/lab/.profile .bashrc
	python3 -c 'import os; os.setxattr("host/home/lab/dotfiles/bashrc", "user.note", b"mine")' ||
		skip "this file system has no extended attributes"
	expect_status 0 gpu-doctor migrate --root host --apply
	expect_contains "$output" ":4: alias nvcc="
	expect_equal "$(readlink host/home/lab/.bashrc)" dotfiles/bashrc
	expect_equal "$(env -i PATH=/bin dash -ec '. host/home/lab/.bashrc; cuda; echo "$PATH"')" /bin
	python3 -c 'import os; assert os.getxattr("host/home/lab/.bashrc", "user.note") == b"mine"'
}

test_random_profiles_keep_their_meaning() {
	command -v tcsh >/dev/null || skip "tcsh judges the csh profiles"
	make_toolkit_host
	"$TOP/tests/helpers/doctor/random-profiles.py" host "${SEED:-1}" 400
}

run_tests "$@"
