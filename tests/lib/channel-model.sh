# shellcheck shell=bash
# Random commands on both channels, against a model of their meaning. The caller sets STEPS and SEED.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/harness.sh"
source "$TOP/tests/lib/repo.sh"

test_the_channels_offer_what_the_model_says() {
	local event
	PYTHONDONTWRITEBYTECODE=1 "$TOP/tests/helpers/repo/channel-walk.py" "$SEED" "$STEPS" \
		"$(shared_key first)" "$(shared_key second)" | tee counts
	for event in {build,remove,undo,rollback}" on "{stable,testing} promote prune key conflict \
		"conflict over a toolkit" "--prefer "{stable,testing} "merge of both channels" "promote as tested" \
		"promote with a new release" "testing takes in" "takes away" replaces "brings back"; do
		grep -q -e "^$event: [1-9]" counts || fail "this never happened: $event"
	done
}
