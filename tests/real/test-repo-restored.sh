#!/bin/bash
# The longer stories of an origin that was restored from a backup.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/restored.sh"

test_an_origin_that_has_not_published_since() {
	restore
	expect_untouched replica "gpu-stack rejoin" mirror origin/public
	expect_rejoins replica/public
	expect_contains "$(<rejoin.log)" "build their downloads again before it follows: gpu-stack-8.0-cudnn5"
	expect_contains "$(gpu-stack rejoin --repo origin replica/public)" "have not parted"
	repo_add origin cudnn5
	expect_no_name_reused origin/public
	mirror origin/public
	expect_equal "$(client_release gpu-stack-8.0-cudnn5)" 2
}

test_pruning_on_both_sides_hides_nothing() {
	restore
	cp -a "$SHARED/lost" lost
	expect_no_name_reused replica/public
	gpu-stack remove --repo lost gpu-stack-8.0-cudnn5
	gpu-stack prune --repo lost --keep 0
	mirror lost/public
	repo_add origin cudnn6
	repo_add origin cudnn7
	gpu-stack remove --repo origin gpu-stack-8.0-cudnn6
	gpu-stack prune --repo origin --keep 0
	expect_untouched replica "does not follow from" mirror origin/public
	gpu-stack bundle --repo replica site.tar
	expect_rejoins site.tar
	repo_add origin cudnn5
	expect_no_name_reused origin/public
}

test_a_replica_of_a_subset_notices_too() {
	restore
	rm -r replica
	gpu-stack bundle --repo "$SHARED/lost" --channel stable lost.tar
	mirror lost.tar
	gpu-stack snapshot --repo origin one
	gpu-stack snapshot --repo origin two
	gpu-stack bundle --repo origin --channel stable part.tar
	expect_untouched replica "does not follow from" mirror part.tar
	expect_rejoins lost.tar
}

test_copies_made_by_the_first_release() {
	with_release lose_a_day
	cp -a replica lagging
	cp -a replica old
	with_release repo_add lost cudnn6
	repo_add lost cudnn7
	gpu-stack mirror --repo lagging --key key.asc lost/public
	with_release gpu-stack mirror --repo old --key key.asc lost/public
	gpu-stack snapshot --repo lost paper
	gpu-stack mirror --repo old --key key.asc lost/public

	mv backup origin
	repo_add origin cudnn6
	expect_untouched replica "have parted" mirror origin/public
	expect_rejoins replica/public
}

run_tests "$@"
