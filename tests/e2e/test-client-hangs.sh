#!/bin/bash
# Nothing that a package script, hook or plugin runs can hang a transaction.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"

readonly GAVE_UP='gpu-stack: gave up after 1 s (GPU_STACK_TIMEOUT) on:'

set_up() {
	publish_downloads repo cuda_8.0.27_linux.run
	publish_quick_drivers repo 470.256.02
	cp -a repo later
	publish_quick_drivers later 535.261.03
}

# with_timeout ARGUMENT...: the function that the scripts share, in a shell as strict as theirs.
with_timeout() {
	sh -euc '. "$0"; with_timeout "$@"' "$TOP/specs/scripts/parts/timeout.sh" "$@"
}

test_input_output_and_status_pass_through() {
	local status=0
	with_timeout sh -ec 'cat; echo two >&2; exit 1' <<<one >out 2>errors || status=$?
	expect_equal "$status $(<out) $(<errors)" "1 one two"
	expect_status 0 with_timeout --quiet sh -ec 'echo one; echo two >&2'
	expect_equal "$output" one
	# shellcheck disable=SC2016
	expect_status 125 with_timeout sh -c 'kill -KILL $$'
	expect_lacks "$output" "gave up"
}

test_a_limit_that_is_no_number_means_the_default() {
	local value
	mkdir bin
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho "$3"\n' >bin/timeout
	chmod +x bin/timeout
	for value in '' 0 00 -1 1.5 5m inf --help '1 2' '*' 99999999999999999999; do
		expect_equal "$value: $(GPU_STACK_TIMEOUT=$value PATH=$PWD/bin:$PATH with_timeout true)" "$value: 60"
	done
	expect_equal "$(GPU_STACK_TIMEOUT=600 PATH=$PWD/bin:$PATH with_timeout true)" 600
}

test_a_command_that_ignores_term_is_killed() {
	GPU_STACK_TIMEOUT=1 expect_status 124 with_timeout --quiet sh -ec 'trap "" TERM; sleep 120; touch woke'
	expect_equal "$output" "$GAVE_UP sh -ec trap \"\" TERM; sleep 120; touch woke"
	test ! -e woke
}

# Like a process that is stuck in the kernel, one in a session of its own outlives every signal.
test_a_survivor_holds_no_pipe_of_the_callers() {
	# shellcheck disable=SC2016
	GPU_STACK_TIMEOUT=1 expect_status 124 with_timeout setsid -w sh -ec 'echo $$ >pid; exec sleep 120'
	wait_until test -s pid
	kill "$(<pid)"
	expect_contains "$output" "$GAVE_UP"
}

# hang PROGRAM...: they sleep, and leave /tmp/woke if anything waits that long. To spare the test its
# second, each rings the alarm of the timeout that leads its process group, if that is the limit.
# It waits until that sleeps, since an alarm right after its fork would end timeout alone.
hang() {
	# shellcheck disable=SC2016
	in_root sh -ec 'script=$(cat)
		for program; do
			rm -f "$program"
			printf "%s\n" "$script" >"$program"
			chmod +x "$program"
		done' sh "$@" <<-'END'
		#!/bin/sh
		read -r _ _ _ _ leader _ </proc/self/stat
		case $(tr '\0' ' ' 2>/dev/null <"/proc/$leader/cmdline") in
		'timeout -k 2 1 '*)
			until read -r _ _ state _ <"/proc/$leader/stat" && [ "$state" = S ]; do sleep 0.01; done
			kill -ALRM "$leader"
			;;
		esac
		sleep 120
		touch /tmp/woke
	END
}

# impatiently STATUS ARGUMENT...: client_run with a limit of one second, and its words in $output.
impatiently() {
	TIMEOUT=1 expect_status "$1" client_run "${@:2}"
	in_root test ! -e /tmp/woke || fail "something waited for a hung program"
}

catalog_sums() {
	in_root find /usr/share/gpu-stack/catalog -type f -exec cksum {} + | sort | nonempty
}

hung_doctor_stops_no_upgrade_or_install() {
	local before after
	client_create "$1" "$SHARED/repo" "$TESLA_K80"
	before=$(catalog_sums)
	root_bind "$SHARED/later" /srv/gpu
	client_refresh
	hang /usr/bin/gpu-doctor

	if [[ $1 == zypper ]]; then impatiently 0 update; else impatiently 0 upgrade; fi
	expect_contains "$output" "$GAVE_UP /usr/bin/gpu-doctor driver --refresh"
	after=$(catalog_sums)
	[[ $after != "$before" ]] || fail "the catalog was not upgraded"

	impatiently 0 install gpu-stack-8.0
	expect_contains "$output" "$GAVE_UP /usr/bin/gpu-doctor check"
	[[ $1 == zypper ]] || expect_contains "$output" "$GAVE_UP /usr/bin/gpu-doctor guard"
	expect_equal "$(client_packages 'gpu-stack-8.0 ')" "gpu-stack-8.0 8.0.27"
	expect_driver 470.256.02
	client_is_clean
}
for_each_manager hung_doctor_stops_no_upgrade_or_install apt dnf zypper

test_hung_system_programs_stop_no_install_or_removal() {
	local program
	client_create apt "$SHARED/repo" "$TESLA_K80"
	in_root mkdir -p /run/systemd/system
	hang /usr/bin/{Xorg,getent,systemctl} /usr/sbin/user{add,del}
	# The scripts of the module package have nothing to do on a host without a kernel.
	in_root sh -c 'rm -r /lib/modules/* /boot/vmlinuz-*'
	impatiently 0 install gpu-stack-driver-470{,-graphics}
	for program in 'sh -c Xorg' getent useradd systemctl; do
		expect_contains "$output" "$GAVE_UP $program"
	done
	in_root grep -q OutputClass /usr/share/X11/xorg.conf.d/10-gpu-stack.conf
	impatiently 0 purge 'gpu-stack-driver-*'
	expect_contains "$output" "$GAVE_UP userdel"
	client_is_clean
}

test_apt_fails_as_usual_when_the_explanation_hangs() {
	client_create apt "$SHARED/repo" "$TESLA_K80"
	hang /usr/bin/{apt-cache,gpu-doctor}
	impatiently 100 install gpu-stack-1.0 gpu-stack-driver-1
	expect_contains "$output" "$GAVE_UP sh -c apt-cache"
	expect_contains "$output" "$GAVE_UP /usr/bin/gpu-doctor guard --explain"
	expect_lacks "$output" "To choose again"
}

test_hung_gpg_and_python_stop_no_renewal_of_the_keys() {
	client_create dnf "$SHARED/repo"
	# shellcheck disable=SC2016
	in_root sh -ec 'home=/var/lib/yum/repos/x86_64/7/gpu-stack/gpgdir
		mkdir -p $home && touch $home/trustdb.gpg'
	hang /usr/bin/{gpg,python2}
	# shellcheck disable=SC2016
	expect_status 0 in_root sh -c \
		'GPU_STACK_TIMEOUT=1 rpm -U --force $(find /srv/gpu/public/rpm/ -name "gpu-stack-release-*.rpm")'
	expect_contains "$output" "$GAVE_UP gpg"
	expect_contains "$output" "$GAVE_UP /usr/bin/python2"
	expect_lacks "$output" "scriptlet failed"
	in_root test ! -e /tmp/woke
}

test_the_limits_of_the_zypper_plugin_fit_in_libzypps_30_seconds() {
	local limits
	client_create zypper "$SHARED/repo"
	# This timeout runs nothing. It notes the longest that the real one could take.
	# shellcheck disable=SC2016
	in_root sh -c 'printf "#!/bin/sh\necho \$((\$2 + \$3)) >>/tmp/limits\nexit 124\n" >/usr/bin/timeout'
	printf 'COMMITBEGIN\n\n"gpu-stack-catalog"\0COMMITEND\n\n\0_DISCONNECT\n\n\0' |
		in_root env GPU_STACK_TIMEOUT=600 /usr/lib/zypp/plugins/commit/gpu-stack >answers 2>errors
	expect_equal "$(grep -ac ACK answers)" 3
	expect_contains "$(<errors)" "on: rpm --import"
	mapfile -t limits < <(in_root cat /tmp/limits)
	((${#limits[@]} == 2 && limits[0] + limits[1] < 30)) || fail "the limits are ${limits[*]}"
}

run_tests "$@"
