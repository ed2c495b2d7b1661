#!/bin/bash
# Runs the named parts, or all, and leaves their tables and a chart in build/bench.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/repo.sh
source "$TOP/tests/lib/repo.sh"
# shellcheck source=../lib/real.sh
source "$TOP/tests/lib/real.sh"
set -e
shopt -s inherit_errexit

readonly HERE=$TOP/tests/bench REPORT=$BUILD/bench
readonly PARTS=(archives cuda9 cuda13 small-files driver later-runs scaling xz sync indexing serve node)

# repackage TITLE FUNCTION [OPTION...]: times the downloads in the folder that a real_* function prints.
repackage() {
	local folder
	folder=$("$2")
	"$HERE/repackage.py" "$1" "${@:3}" "$folder"/downloads/*
}

archives() {
	local folder
	repackage "Eight tar.xz components of CUDA 13.0" real_cuda13_archives --cuda=13.0
	folder=$(real_cuda13_archives)
	"$HERE/cores.py" --cuda=13.0 "$folder"/downloads/*
}

sync_archives() {
	local folder
	folder=$(real_cuda13_archives)
	"$HERE/sync.py" "$folder/downloads"
}

# rebuild PART
rebuild() {
	local folder
	folder=$(real_cuda92)
	"$HERE/rebuild.py" "$1" "$folder"
}

small_files() {
	local title="CUDA 8.0's file list, filled with headers"
	if have_samples; then
		repackage "$title" real_cuda80_listing
	else
		printf '### %s\n\nSkipped: it %s.\n\n' "$title" "$NO_SAMPLES"
	fi
}

run_part() {
	case $1 in
	archives) archives ;;
	cuda9) repackage "CUDA 9.2 and cuDNN 7.6.5" real_cuda92 ;;
	cuda13) repackage "CUDA 13.0" real_cuda13 ;;
	small-files) small_files ;;
	driver) repackage "Driver 535" real_driver535 ;;
	later-runs | scaling | xz) rebuild "$1" ;;
	sync) sync_archives ;;
	indexing) "$HERE/indexing.py" ;;
	serve) "$HERE/serve.sh" ;;
	node) "$HERE/node.sh" ;;
	*) fail "there is no part $1; choose from: ${PARTS[*]}" ;;
	esac
}

(($# > 0)) || set -- "${PARTS[@]}"
# A wrong GPU_STACK_SAMPLES ends the run here, before the long parts.
have_samples || true
mkdir -p "$REPORT"
work=$(mktemp -d -p "$REPORT")
GNUPGHOME=$(mktemp -d)
trap 'gpgconf --kill all; rm -rf --one-file-system "$work" "$GNUPGHOME"' EXIT
cd "$work"

# Every tool signs with this one key, so none pays for making it.
BENCH_KEY=$(shared_key first 4096)
export BUILD GNUPGHOME BENCH_KEY PYTHONPATH=$TOP/tests/fixtures
gpg --quiet --import "$BENCH_KEY"
BENCH_FINGERPRINT=$(gpg --quiet --list-secret-keys --with-colons | awk -F: '$1 == "fpr" { print $10 }')
export BENCH_FINGERPRINT

{
	echo "$(nproc) cores of $(sed -n 's/^model name.*: //p;T;q' /proc/cpuinfo); load $(cut -d ' ' -f 1 /proc/loadavg)"
	echo
	for part in "$@"; do
		run_part "$part"
	done
} | tee "$REPORT/report.md"
[[ ! -e results.jsonl ]] || "$HERE/chart.py" >"$REPORT/speed.svg"
