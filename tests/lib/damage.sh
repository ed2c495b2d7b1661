# shellcheck shell=bash
# Damaged repositories. Source it after harness.sh.
# shellcheck disable=SC2154  # harness.sh sets $output and $exit_status.

# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"

# A history with two channels, a name, a removal, both compressions and a download that waits.
make_history() {
	"$TOP/tests/fixtures/stand-ins.py" "$SHARED/downloads" cudnn-10.0-linux-x64-v7.6.5.32.tgz
	repo_add "$1" cuda driver cudnn5
	gpu-stack snapshot --repo "$1" first
	repo_add "$1" --compression=xz cudnn6
	gpu-stack remove --repo "$1" gpu-stack-8.0-cudnn5
	gpu-stack build --repo "$1" --channel testing --accept-license "$SHARED"/downloads/cudnn-10.0-*
}

# For set_up: ./sound, and ./grown, which is the same after publish_more.
damage_set_up() {
	repo_make_downloads
	make_history sound
	date +%s >now
	cp -a sound grown
	publish_more grown
}

# The changed recipe has the toolkit written again from the store.
publish_more() {
	mkdir -p "$SHARED/specs"
	printf '%s\n' 'extends: toolkit' 'each-package: {maintainer: lab <lab@example.org>}' >"$SHARED/specs/toolkit.yaml"
	SOURCE_DATE_EPOCH=$(<"$SHARED/now") gpu-stack build --repo "$1" --accept-license \
		--specs "$SHARED/specs" "$(repo_download cudnn7)"
}

# public_state DIR: all that clients can reach, but for a channel's older indexes by digest.
public_state() {
	(
		cd "$1/public" || exit
		{
			awk '$1 == "file" { print $5 }' manifest
			echo manifest
			find -L {,testing/}deb/dists {,testing/}rpm/repodata -type f ! -path '*/by-hash/*' ! -name '*.xml.gz'
			find -L snapshots/first testing/deb/pool testing/rpm/packages -type f
		} | sort | xargs sha256sum
		stat -c %a setup.sh
	)
}

without_releases() {
	repo_packages "$1" | sed 's/-[0-9]*$//'
}

apt_downloads_all() {
	local packages
	packages=$(repo_packages "$1" | tr ' ' =)
	rm -rf apt-home
	# shellcheck disable=SC2086
	apt_accepts "file:$PWD/$1/public" "$SHARED/sound/public/gpu-stack.asc" $packages
}

# expect_publish_refuses_or_is_right DIR DAMAGE
expect_publish_refuses_or_is_right() {
	local before
	before=$(find "$1" -path "$1/public/*" -type f -exec sha256sum {} + | sort)
	capture publish_more "$1"
	if ((exit_status != 0)); then
		expect_equal "$exit_status" 1
		expect_contains "$output" "$1"
		expect_equal "$(find "$1" -path "$1/public/*" -type f -exec sha256sum {} + | sort)" "$before"
		verdict+=" refused"
		return
	fi
	if [[ $2 =~ ^(delete|truncate)\ public(/(deb|rpm)(/(pool|packages).*)?)?$ ]]; then
		# A package that is gone from the pool is made again, under the next release.
		expect_same "$(without_releases "$1")" "$(without_releases "$SHARED/grown")"
	else
		cmp "$1/public/manifest" "$SHARED/grown/public/manifest"
	fi
	apt_downloads_all "$1"
	verdict+=" published"
}

# Caches, what is made again when it is missed, and indexes that no client is sent to any more. A
# key has parts that signing does not use, and a pack may hold only what another has in gzip.
readonly HARMLESS='^([a-z]+ (lock|store/(seen|plans)\.json|keys/.*\.asc|public/.*/\.indexes-.*)|delete (licences.*|store/packs/.*|recovery/texts.*))$'

# survive_damage SEED [JUDGE...]: damages ./repo, a copy of ./sound, and puts it through publish, verify
# and repair. JUDGE then uses the result. Appends a line to ./verdicts.
survive_damage() {
	local damage verdict=
	rm -rf repo next
	cp -a "$SHARED/sound" repo
	cp -a repo next
	damage=$("$TOP/tests/helpers/repo/damage.py" repo "$1")
	echo "== seed $1: $damage"
	"$TOP/tests/helpers/repo/damage.py" next "$1"
	expect_publish_refuses_or_is_right next "$damage"

	capture gpu-stack verify --repo repo
	if ((exit_status == 0)); then
		[[ $damage =~ $HARMLESS && $verdict == " published" ]] || fail "verify missed it"
		verdict+=" harmless"
		[[ $damage != *store/packs* ]] || rm -r repo/public
	else
		expect_equal "$exit_status" 1
		expect_contains "$output" --repair
		verdict+=" found"
	fi

	capture gpu-stack verify --repo repo --repair
	if [[ $output == *"Name these downloads"* ]]; then
		grep -o 'SHA-256 [0-9a-f]\{64\}' <<<"$output" | cut -c 9- >named
		# shellcheck disable=SC2046
		capture gpu-stack verify --repo repo --repair $(sha256sum "$SHARED"/downloads/* | grep -f named | cut -c 67-)
		verdict+=" with-downloads"
	fi
	if ((exit_status != 0)); then
		[[ $damage == *" keys"* ]] || fail "it was not repaired" "$output"
		expect_contains "$output" "Only a backup has these:"$'\n'"    keys/"
		cp -a "$SHARED/sound/keys" repo
		gpu-stack verify --repo repo
		verdict+=" with-backup"
	fi
	expect_same "$(public_state repo)" "$(public_state "$SHARED/sound")"
	"${@:2}"
	publish_more repo
	cmp repo/public/manifest "$SHARED/grown/public/manifest"
	echo "${damage%% *}$verdict repaired" >>verdicts
}
