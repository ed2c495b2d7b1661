# shellcheck shell=bash
# Users with numeric ids, and a repository of theirs. Source it after harness.sh.
# shellcheck disable=SC2034  # The ids are for the tests.

source "$TOP/tests/lib/repo.sh"
source "$TOP/tests/lib/release.sh"

readonly ANN=61001 BOB=61002 EVE=61003 ADMINS=61100

set_up() {
	repo_make_downloads
	repo_add origin cuda
	cp "$BUILD/gpu-stack" "$(shared_key first)" origin/public/gpu-stack.asc .
	chmod -R a+rX downloads secret.asc
}

# as USER ARGUMENT...: gpu-stack, with a strict umask. Ann and Bob are administrators.
as() {
	local groups=--groups=$ADMINS
	(($1 != EVE)) || groups=--clear-groups
	(umask 077 && exec setpriv --reuid "$1" --regid "$1" "$groups" env HOME=/nonexistent "$SHARED/gpu-stack" "${@:2}")
}

needs_root() {
	((EUID == 0)) || skip "acting as other users needs root"
}

anns_repository() {
	needs_root
	cp -a "$SHARED/origin" repo
	chown -R "$ANN:$ANN" repo
}

# share FOLDER: as the manual says.
share() {
	chgrp -R "$ADMINS" "$1"
	chmod -R g+rwX "$1"
	find "$1" -type d -exec chmod g+s {} +
}

# Runs the command on the last line of $output.
follow_advice() {
	local advice=${output##*$'\n'}
	sh -c "${advice//sudo /}"
}

# kill_after_journal ARGUMENT...: kills gpu-stack at the step after it has written repo's journal.
kill_after_journal() {
	local killer=(env GPU_STACK_JOBS=1 "LD_PRELOAD=$BUILD/tests/kill-at.so" ASAN_OPTIONS=verify_asan_link_order=0)
	local early=0 late step
	cp -a repo before
	late=$("${killer[@]}" KILL_AT=0 gpu-stack "$@" 2>&1 | sed -n 's/^steps //p' | nonempty)
	until [[ -e repo/.staging/journal ]] && cmp -s {repo,before}/records/manifest; do
		((late - early > 1)) || fail "no step leaves a journal"
		step=$(((early + late) / 2))
		rm -r repo
		cp -a before repo
		expect_status 137 "${killer[@]}" "KILL_AT=$step" gpu-stack "$@"
		if cmp -s {repo,before}/records/manifest; then early=$step; else late=$step; fi
	done
}
