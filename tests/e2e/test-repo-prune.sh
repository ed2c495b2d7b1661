#!/bin/bash
# What prune does to the store.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/downloads.sh"

# Each cuDNN has 256 KiB of its own, and shares 256 KiB with the other. The first is stored in both
# codecs, and then removed.
set_up() {
	cd "$SHARED" || exit
	fixtures <<-'EOF'
		import random
		def noise(seed, size=256 << 10):
		    return File(random.Random(seed).randbytes(size))

		toolkits.write_inner("cuda.run", "8.0.61")
		for version in "5.1.5", "5.1.10":
		    write_tar(f"cudnn-{version}.tgz", addons.cudnn_tree(version, "8.0")
		              | {"doc/own": noise(version), "doc/shared": noise(0)})
		write_tar("cudnn-5.1.6.tgz", addons.cudnn_tree("5.1.6", "8.0")
		          | {"doc/own": noise("5.1.5"), "doc/shared": noise(0)})
	EOF
	mkdir specs
	printf '%s\n' 'extends: cudnn' 'each-package: {section: science}' >specs/cudnn.yaml
	build_into both cuda.run cudnn-5.1.5.tgz
	build_into both --compression xz --specs specs cudnn-5.1.10.tgz
	cp -a both base
	gpu-stack remove --repo base gpu-stack-8.0-cudnn5=5.1.5
}

bytes_below() {
	find "$@" -type f -printf '%s\n' | awk '{ sum += $1 } END { print sum }'
}

# Makes the packages again from the store alone, in each codec.
expect_store_whole() {
	local codec
	gpu-stack verify --repo "$1"
	mkdir -p other-specs
	for codec in gzip xz; do
		printf '%s\n' 'extends: cudnn' "each-package: {section: $codec}" >other-specs/cudnn.yaml
		build_into "$1" --specs other-specs --compression "$codec" "$SHARED/cuda.run"
		dpkg-deb --extract "$(published "$1" deb gpu-stack-8.0-cudnn5-dev | tail -n 1)" "$codec"
		tar -xOf "$SHARED/cudnn-5.1.10.tgz" doc/shared | cmp - "$codec/usr/local/cuda-8.0/share/cudnn5/doc/shared"
	done
}

test_one_shared_file_does_not_keep_a_pack() {
	local before promised packs
	cp -a "$SHARED/base" repo
	before=$(bytes_below repo/store/packs)
	promised=$(gpu-stack prune --repo repo --keep 1 --dry-run)
	diff -r "$SHARED/base/store" repo/store
	expect_status 0 gpu-stack prune --repo repo --keep 1
	expect_contains "$output" "${promised/Would free/Freed}"
	expect_equal "$(((before - $(bytes_below repo/store/packs)) >> 18))" 2

	packs=$(ls -i repo/store/packs)
	expect_status 0 gpu-stack prune --repo repo
	expect_contains "$output" "Freed 0 bytes"
	expect_same "$(ls -i repo/store/packs)" "$packs"
	expect_store_whole repo
}

# Leaves ./finished, and ./start, in which only a pack is still to be rewritten.
prepare_rewrites() {
	cp -a "$SHARED/base" finished
	gpu-stack prune --repo finished --keep 1
	cp -a finished start
	cp -a "$SHARED/base/store/packs/000002.pack" start/store/packs
}

prune_killed_at() {
	rm -rf victim
	cp -a start victim
	KILL_AT=$1 LD_PRELOAD=$BUILD/tests/kill-at.so ASAN_OPTIONS=verify_asan_link_order=0 gpu-stack prune --repo victim
}

test_a_kill_at_any_step_leaves_each_pack_old_or_new() {
	local steps step pack
	prepare_rewrites
	steps=$(prune_killed_at 0 2>&1 | sed -n 's/^steps //p' | nonempty)
	for ((step = 1; step <= steps; step++)); do
		expect_status 137 prune_killed_at "$step"
		for pack in finished/store/packs/*; do
			cmp -s {finished,victim}/"${pack#*/}" || cmp {start,victim}/"${pack#*/}"
		done
		gpu-stack prune --repo victim
		diff -r {finished,victim}/store/packs
	done
}

test_a_full_disk_keeps_the_old_pack() {
	prepare_rewrites
	mkdir disk
	# shellcheck disable=SC2016
	expect_status 1 with_own_mounts bash -ec '
		mount -t tmpfs disk disk
		cp -a start disk
		mount -o "remount,size=$(($(df --output=used disk | tail -n 1) + 100))k" disk
		trap "cp -a disk/start victim" EXIT
		gpu-stack prune --repo disk/start'
	expect_contains "$output" "No space left on device" "Make room"
	diff -r {start,victim}/store/packs
}

test_a_small_gain_is_not_worth_a_copy() {
	local packs
	build_into repo "$SHARED"/{cuda.run,cudnn-5.1.5.tgz,cudnn-5.1.6.tgz}
	gpu-stack remove --repo repo gpu-stack-8.0-cudnn5=5.1.5
	packs=$(ls -i repo/store/packs)
	gpu-stack prune --repo repo --keep 0
	expect_same "$(ls -i repo/store/packs)" "$packs"
}

test_damaged_pieces_are_not_copied() {
	local pack
	cp -a "$SHARED/base" repo
	pack=repo/store/packs/000002.pack
	# The shared file comes after the first 256 KiB.
	printf damage | dd of="$pack" bs=1K seek=400 conv=notrunc status=none
	cp "$pack" damaged
	expect_status 1 gpu-stack prune --repo repo --keep 1
	expect_contains "$output" "$pack is damaged"
	cmp damaged "$pack"
}

test_nothing_is_deleted_while_a_listing_is_lost_or_damaged() {
	local listing harm before
	listing=store/listings/$(sha256sum <"$SHARED/cudnn-5.1.10.tgz" | cut -c 1-64).jsonl
	for harm in rm "sed -i \$d"; do
		rm -rf repo
		cp -a "$SHARED/base" repo
		$harm "repo/$listing"
		before=$(tree_state repo)
		expect_status 1 gpu-stack prune --repo repo --keep 1
		expect_contains "$output" "$listing"
		expect_contains "$output" "gpu-stack verify --repair"
		expect_same "$(tree_state repo)" "$before"
	done
}

run_tests "$@"
