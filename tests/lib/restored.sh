# shellcheck shell=bash
# An origin that has lost a day, and a replica that has not. Source it after harness.sh.

source "$TOP/tests/lib/repo.sh"
source "$TOP/tests/lib/release.sh"

export RCLONE_CONFIG=/dev/null

# lose_a_day: leaves `backup`, and `lost`, which went on from it, and which `replica` copies.
lose_a_day() {
	repo_add lost cuda
	cp lost/public/gpu-stack.asc key.asc
	cp -a lost backup
	repo_add lost cudnn5
	mirror lost/public
}

set_up() {
	repo_make_downloads
	lose_a_day
}

restore() {
	cp -a "$SHARED"/{replica,key.asc} .
	cp -a "$SHARED/backup" origin
}

mirror() {
	gpu-stack mirror --repo replica --key key.asc "$@"
}

# Adds the packages and numbered indexes of these public folders to all that was ever seen there.
expect_no_name_reused() {
	local folder reused
	for folder; do
		awk '$1 == "file" && $5 ~ /\// { print $5, $2 }' "$folder/manifest" | nonempty >>seen
	done
	reused=$(sort -u seen | cut -d ' ' -f 1 | uniq -d)
	expect_equal "$reused" ""
}

# client_release PACKAGE: the release that a client of the replica gets now.
client_release() {
	apt_accepts "file:$PWD/replica/public" key.asc "$1"
	dpkg-deb -f apt-home/got/*.deb Version | cut -d - -f 2
}

# expect_rejoins COPY: afterwards the replica follows, and its client is offered an upgrade.
expect_rejoins() {
	local before
	before=$(client_release gpu-stack-8.0)
	expect_no_name_reused replica/public
	expect_status 0 gpu-stack rejoin --repo origin "$@"
	echo "$output" >rejoin.log
	expect_no_name_reused origin/public
	mirror origin/public
	gpu-stack verify --repo origin
	gpu-stack verify --repo replica
	(($(client_release gpu-stack-8.0) > before))
}
