#!/bin/bash
# Runs each language's linter over the named files, or over the whole project. `make lint-files`
# supplies the compiler flags.
set -euo pipefail
cd "$(dirname "$0")/.."

if (($# == 0)); then
	mapfile -t files < <(git ls-files --cached --others --exclude-standard)
else
	files=("$@")
fi
stack_flags=() doctor_flags=()
eval "stack_flags=(${STACK_FLAGS:?}) doctor_flags=(${DOCTOR_FLAGS:?})"

# clang-tidy allocates so much that huge pages save a tenth of its time.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1

status=0
# each PATTERN EXCLUDED COMMAND...: runs COMMAND on all cores, with one file in the place of {}.
each() {
	local pattern=$1 excluded=$2
	shift 2
	printf '%s\n' "${files[@]}" | { grep -E "$pattern" || true; } | { grep -Ev "$excluded" || true; } |
		xargs -r -P "$(nproc)" -I {} "$@" 2>&1 |
		{ grep -Ev '^[0-9]+ warnings? generated' || true; } || status=1
}

each '\.(c|cc|h|cu|cuh)$' '^$' clang-format --dry-run -Werror {}
each '^builder/doctor/.*\.c$' '^$' clang-tidy --quiet {} -- "${doctor_flags[@]}"
each '\.c$' '^(builder/doctor|specs|tests/helpers/machine)/' clang-tidy --quiet {} -- -std=gnu11 "${stack_flags[@]}"
each '\.cc$' '^$' clang-tidy --quiet {} -- -std=c++17 "${stack_flags[@]}"
each '\.sh$|^\.ci/run$' '^$' shellcheck {}
each '^tests/(lib|e2e|real)/.*\.sh$' '^$' tests/helpers/lint/weak-checks.py {}
each '\.py$' '^$' flake8 {}
each '\.py$' '^tests/' mypy --strict --ignore-missing-imports --no-error-summary --cache-dir=/dev/null {}
exit "$status"
