# shellcheck shell=bash
# An earlier release of gpu-stack, built from this repository's history. Source it after harness.sh.

# The releases that fixed each version of the stored formats, and the first the recipe language too.
readonly FORMAT_COMMITS=(
	[1]=4d265a6dddadcd2a1f565988fb6ace4ab23daafd
	[2]=42516a496bfb0594cb2948d8e7435befb64bd42f
	[3]=c66c6b9dbb1fe733e309b17d064cbe9421c69163
	[4]=0d75469da1aedac64e50cd1221530809db96dc2b
	[5]=ba94c17b66a28f9ae485d42ecf2e111189a57efa
)
readonly RELEASE_COMMIT=${FORMAT_COMMITS[${RELEASE_FORMAT:-1}]}

build_commit() {
	git -C "$TOP" archive "$1" | tar -x
	env -u MAKEFLAGS -u SANITIZE -u BUILD make -s -j "$(nproc)" CFLAGS=-O0 CXXFLAGS=-O0 WARNINGS=
}

need_release() {
	git -C "$TOP" cat-file -e "$RELEASE_COMMIT" || skip "this copy of the source lacks the commit $RELEASE_COMMIT"
}

# Prints the folder that holds that release's source and its build/, or skips the test.
built_release() {
	need_release
	cached "commit-$RELEASE_COMMIT" build_commit "$RELEASE_COMMIT"
}

# with_release COMMAND...: runs COMMAND with that release's programs first on the PATH.
with_release() {
	local release
	release=$(built_release)
	PATH=$release/build:$PATH "$@"
}

# Also that of gpu-doctor, gpu-stack-release and gpu-stack-catalog in a new repository.
present_version() {
	gpu-stack --version | cut -d ' ' -f 2
}
