#!/bin/bash
# `verify` finds damage anywhere in the folder, and `verify --repair` mends it with the same bytes.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/damage.sh
source "$TOP/tests/lib/damage.sh"
source "$TOP/tests/lib/release.sh"

set_up() {
	damage_set_up
}

copy_sound() {
	rm -rf repo
	cp -a "$SHARED/sound" repo
}

# expect_repaired [PATH...]
expect_repaired() {
	expect_status 1 gpu-stack verify --repo repo
	expect_status 0 gpu-stack verify --repo repo --repair "$@"
	expect_contains "$output" "Repaired "
	expect_same "$(public_state repo)" "$(public_state "$SHARED/sound")"
}

listing_of() {
	echo "repo/store/listings/$(sha256sum <"$1" | cut -c -64).jsonl"
}

test_seeded_damage() {
	local seed
	# shellcheck disable=SC2086
	for seed in $(seq ${DAMAGE_SEEDS:-201 208}); do
		survive_damage "$seed" apt_downloads_all repo
	done
}

test_a_changed_listing_never_reaches_a_package() {
	local edit listing
	for edit in 's/"size":\([0-9]*\)[0-9]}/"size":\11}/' 's/libcudart.so.8.0.27"/libcudart.so.8.0.26"/' 's/^{"sha256/{"sha257/'; do
		copy_sound
		listing=$(listing_of "$(repo_download cuda)")
		sed -i "$edit" "$listing"
		expect_status 1 publish_more repo
		expect_contains "$output" "$listing is damaged"
		expect_repaired
		cmp "$listing" "$SHARED/sound/${listing#repo/}"
	done
}

test_verify_misses_no_part_of_the_folder() {
	local part
	for part in records records/entries records/snapshots recovery public; do
		copy_sound
		rm -r "repo/$part"
		expect_repaired
	done
	rm -r repo/keys
	expect_status 1 gpu-stack verify --repo repo --repair
	expect_contains "$output" "Only a backup has these:"$'\n'"    keys/$(repo_fingerprint repo).asc"
	gpu-stack key --repo repo import "$(shared_key)"
	gpu-stack verify --repo repo
}

test_a_damaged_secret_key_signs_nothing() {
	local key offset
	# These are in the creation time, the modulus and the secret exponent.
	for offset in 46 300 1000; do
		copy_sound
		key=$(echo repo/keys/*.asc)
		flip_bit "$key" "$offset"
		expect_status 1 publish_more repo
		expect_contains "$output" "$key"
		expect_status 1 gpu-stack verify --repo repo
		expect_contains "$output" "${key#repo/}: it is damaged"
	done
}

test_packages_come_back_after_their_recipe_and_key_are_gone() {
	local before
	cp -a "$SHARED/grown" repo
	gpu-stack key --repo repo import "$(shared_key second)"
	gpu-stack key --repo repo retire
	before=$(public_state repo)
	rm -r repo/public
	gpu-stack verify --repo repo --repair --specs ''
	expect_same "$(public_state repo)" "$before"
}

test_a_lost_store_is_refilled_from_the_packages() {
	local waiting
	waiting=$(echo "$SHARED"/downloads/cudnn-10.0-*)
	copy_sound
	rm -r repo/store repo/public/rpm/packages/gpu-stack-driver-535-[0-9]*
	flip_bit repo/public/deb/pool/main/gpu-stack-8.0-cudnn6_*.deb 1500

	echo "== only the download that has no package is needed"
	expect_status 1 sh -c 'gpu-stack verify --repo repo --repair --json >report.json'
	expect_equal "$(jq -r '.needs_downloads[], .needs_backup[]' report.json)" \
		"${waiting##*/} (SHA-256 $(sha256sum <"$waiting" | cut -c -64))"
	expect_same "$(public_state repo)" "$(public_state "$SHARED/sound")"
	expect_status 0 gpu-stack verify --repo repo --repair "$waiting"
	expect_contains "$output" "no package holds them"

	publish_more repo
	cmp repo/public/manifest "$SHARED/grown/public/manifest"
	gpu-stack prune --repo repo
	expect_status 0 gpu-stack verify --repo repo --repair "$SHARED/downloads"
	expect_lacks "$output" lacks
}

test_without_any_listing_the_downloads_are_named_by_what_they_gave() {
	local id
	id=$(cat "$SHARED"/downloads/cudnn-10.0-* | sha256sum | cut -c -64)
	copy_sound
	rm -r repo/store repo/recovery
	expect_status 1 gpu-stack verify --repo repo --repair
	expect_contains "$output" "the download of gpu-stack-8.0-cudnn6=6.0.21 (SHA-256 "
	expect_contains "$output" "the download that waits (SHA-256 $id)"
	cp -a repo other
	expect_repaired "$SHARED/downloads"

	echo "== a download that is gone for good can be given up"
	rm -r repo
	mv other repo
	expect_status 1 gpu-stack verify --repo repo --repair "$SHARED"/downloads/{cuda_,NVIDIA,cudnn-8}*
	gpu-stack remove --repo repo --channel testing "$id"
	gpu-stack prune --repo repo --keep 1
	gpu-stack verify --repo repo
}

test_a_download_of_old_snapshots_is_named_with_them() {
	local id
	id=$(sha256sum <"$(repo_download cudnn5)" | cut -c -64)
	copy_sound
	rm repo/{store,recovery}/listings/"$id".jsonl
	expect_status 1 gpu-stack verify --repo repo --repair
	expect_contains "$output" "(SHA-256 $id), only for the snapshots 1 2"
}

test_a_pack_keeps_all_but_its_damaged_content() {
	local pack offset
	for offset in 5 -100; do
		copy_sound
		pack=$(grep -la "$(grep -m 1 nvidia-installer "$(listing_of "$(repo_download driver)")" | jq -r .sha256)" repo/store/packs/*)
		flip_bit "$pack" $((offset < 0 ? $(stat -c %s "$pack") + offset : offset))
		expect_repaired
		[[ $output != *"it lacks "[2-9]* && $output != *"it lacks 1"[0-9]* ]] || fail "$output"
	done
}

test_records_that_were_restored_alone_do_not_take_the_repository_back() {
	local part
	for part in records recovery records/repository.json; do
		rm -rf repo
		cp -a "$SHARED/grown" repo
		rm -r "repo/$part"
		cp -a "$SHARED/sound/$part" "repo/$part"
		expect_status 1 gpu-stack rollback --repo repo
		expect_contains "$output" "as if only one was restored"
		gpu-stack verify --repo repo --repair
		expect_same "$(public_state repo)" "$(public_state "$SHARED/grown")"
	done
	rm -r repo/records repo/recovery
	cp -a "$SHARED"/sound/{records,recovery} repo
	expect_untouched repo "are not those of its public/" gpu-stack verify --repo repo --repair
	expect_untouched repo "restore both from the same backup" gpu-stack rollback --repo repo

	echo "== without a backup of public/, the manual's way out"
	mv repo/public later
	gpu-stack verify --repo repo --repair later
	gpu-stack rejoin --repo repo later
	gpu-stack mirror --repo replica --key later/gpu-stack.asc later
	gpu-stack mirror --repo replica --key later/gpu-stack.asc repo
}

test_an_older_public_is_brought_forward() {
	cp -a "$SHARED/grown" repo
	rm -r repo/public
	cp -a "$SHARED/sound/public" repo
	expect_untouched repo "verify --repair" gpu-stack rollback --repo repo
	gpu-stack verify --repo repo --repair
	expect_same "$(public_state repo)" "$(public_state "$SHARED/grown")"
}

test_the_later_records_win_though_nothing_was_published() {
	local part late=cudnn-10.1-linux-x64-v7.6.5.32.tgz
	"$TOP/tests/fixtures/stand-ins.py" . "$late"
	for part in records recovery; do
		copy_sound
		gpu-stack build --repo repo --accept-license "$late"
		cmp {repo,"$SHARED/sound"}/public/manifest
		rm -r "repo/$part"
		cp -a "$SHARED/sound/$part" repo
		expect_repaired
		gpu-stack remove --repo repo "$late"
	done
}

test_lost_records_are_sent_to_a_backup() {
	copy_sound
	flip_bit repo/records/repository.json 300
	flip_bit repo/recovery/records/repository.json 300
	expect_untouched repo "Restore the file from a backup" gpu-stack verify --repo repo --repair
	cp "$SHARED/sound/records/repository.json" repo/records
	expect_repaired
	rm -r repo/records repo/recovery
	expect_untouched repo "no records/; restore them" gpu-stack verify --repo repo --repair
}

test_push_sends_nothing_that_is_damaged() {
	local file deb
	deb=deb/pool/main/gpu-stack-catalog_$(present_version)-1_amd64.deb
	export RCLONE_CONFIG=/dev/null
	mkdir bucket
	for file in "$deb" setup.sh manifest deb/dists/stable/InRelease; do
		copy_sound
		flip_bit "repo/public/$file" 200
		expect_untouched bucket "nothing was pushed" gpu-stack push --repo repo bucket
		expect_contains "$output" "$file"
	done
	copy_sound
	gpu-stack push --repo repo bucket
	truncate -s 100 "repo/public/$deb"
	expect_untouched bucket "$deb" gpu-stack push --repo repo bucket
}

test_verify_notes_modes_that_a_restore_got_wrong() {
	copy_sound
	chmod o-rx repo/public/deb/pool
	chmod -R o+rX repo/keys
	expect_status 0 gpu-stack verify --repo repo
	grep -o 'chmod .*' <<<"$output" >cures
	expect_equal "$(wc -l <cures)" 2
	sh -e cures
	expect_status 0 gpu-stack verify --repo repo
	expect_lacks "$output" chmod
}

test_a_replica_and_its_origin_mend_each_other() {
	local mirror=(gpu-stack mirror --repo replica --key "$SHARED/sound/public/gpu-stack.asc" "$SHARED/sound/public")
	local deb file
	deb=public/deb/pool/main/gpu-stack-catalog_$(present_version)-1_amd64.deb
	"${mirror[@]}"
	for file in "$deb" public/manifest public/deb/dists/stable/InRelease; do
		flip_bit "replica/$file" 200
		expect_status 1 gpu-stack verify --repo replica --repair
		expect_contains "$output" "gpu-stack mirror"
		"${mirror[@]}"
		gpu-stack verify --repo replica
	done
	find replica -type l -delete
	"${mirror[@]}"
	gpu-stack verify --repo replica
	rm -r replica/public
	"${mirror[@]}"
	gpu-stack verify --repo replica
	for file in gpu-stack.asc manifest; do
		flip_bit "replica/public/$file" 200
		gpu-stack verify --repo replica --repair "$SHARED/sound"
	done
	copy_sound
	rm -r "repo/$deb" repo/recovery/deltas
	expect_status 1 gpu-stack verify --repo repo --repair
	expect_contains "$output" "Only a backup has these:"$'\n'"    $deb"
	expect_repaired replica
}

test_a_repair_of_a_sound_repository_changes_nothing() {
	copy_sound
	expect_status 0 gpu-stack verify --repo repo --repair
	expect_lacks "$output" Repaired
	expect_same "$(tree_state repo)" "$(tree_state "$SHARED/sound")"
	expect_status 2 gpu-stack verify --repo repo "$SHARED/downloads"
}

test_a_download_that_no_snapshot_has_is_read_again_after_a_repair() {
	copy_sound
	gpu-stack remove --repo repo --channel testing "$SHARED"/downloads/cudnn-10.0-*
	rm -r repo/store/packs repo/recovery/texts
	gpu-stack verify --repo repo --repair "$SHARED"/downloads/{cuda_,NVIDIA,cudnn-8}*
	gpu-stack build --repo repo --accept-license "$SHARED"/downloads/cudnn-10.0-*
	gpu-stack verify --repo repo
}

test_prune_leaves_no_copy_behind() {
	copy_sound
	gpu-stack snapshot --repo repo --delete first
	gpu-stack remove --repo repo gpu-stack-driver-535
	gpu-stack promote --repo repo
	gpu-stack rollback --repo repo --channel testing stable
	gpu-stack prune --repo repo --keep 1
	gpu-stack verify --repo repo
	expect_same "$(ls repo/recovery/listings)" "$(ls repo/store/listings)"
	diff -r -x entries repo/records repo/recovery/records
	cut -d ' ' -f 2 repo/public/manifest >digests
	ls repo/recovery/deltas >deltas
	expect_no_match -vxFf digests deltas
	cat repo/store/listings/* | jq -r '.sha256 // empty' >digests
	ls repo/recovery/texts >texts
	expect_no_match -vxFf digests texts
}

run_tests "$@"
