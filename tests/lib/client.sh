# shellcheck shell=bash
# Clients of a repository, in throwaway roots. Source it after harness.sh.
#
#   publish_downloads REPO NAME...             adds stand-ins for those downloads to REPO
#   client_root MANAGER REPO [DEVICE...]       a root with those cards that sees REPO at /srv/gpu
#   client_create MANAGER REPO [DEVICE...]     the same, after setup.sh; its words are in $output
#   client_install|remove PACKAGE..., client_upgrade, client_packages, client_is_clean
#
# $SUITE chooses the Debian release, and $IGNORE and $TIMEOUT are handed on with GPU_STACK_ in front.

# shellcheck source=tests/lib/hosts.sh
[[ $(type -t host_gpu) ]] || source "$TOP/tests/lib/hosts.sh"
# shellcheck source=tests/lib/roots.sh
[[ $(type -t in_root) ]] || source "$TOP/tests/lib/roots.sh"
# shellcheck source=tests/lib/repo.sh
source "$TOP/tests/lib/repo.sh"

readonly SETUP=/srv/gpu/public/setup.sh

# publish_quick_drivers REPO VERSION...: drivers whose modules take no kernel build.
publish_quick_drivers() {
	GENERATOR=quick-drivers.py publish_downloads "$@"
}

driver_file() {
	printf 'NVIDIA-Linux-x86_64-%s.run\n' "$@"
}

publish_downloads() {
	local repo=$1 downloads
	shift
	downloads=$(mktemp -d "$PWD/downloads.XXXX")
	"$TOP/tests/fixtures/${GENERATOR:-stand-ins.py}" "$downloads" "$@"
	[[ -e $repo ]] || repo_create "$repo"
	gpu-stack build --repo "$repo" --accept-license "$downloads"
}

client_root() {
	local device
	MANAGER=$1
	root_create "$MANAGER" "${SUITE:-bookworm}"
	root_quicken "$MANAGER" "${SUITE:-bookworm}"
	root_bind "$2" /srv/gpu
	host_pci_bus "$ROOT/host"
	for device in "${@:3}"; do
		host_gpu "$ROOT/host" "$device"
	done
}

# Prints what tells one state of a folder from another, and is the same for a `cp -a` of it.
folder_state() {
	find "$1/" -mindepth 1 -printf '%P %l %T@\n' | sort
}

# root_once INPUTS COMMAND...: COMMAND changes only the root, and the text INPUTS stands for all that
# it reads from outside. In tests/e2e, a file's later tests get a copy of the result, and of $output.
root_once() {
	local saved
	if ! is_quick_suite; then
		"${@:2}"
		return
	fi
	saved=$({ echo "$@" "$(<"$ROOT/layers")" && folder_state "$ROOT/changes"; } | sha256sum)
	saved=$SHARED/root-${saved%% *}
	if [[ -e $saved/output ]]; then
		rm -r "${ROOT:?}"/{changes,work}
		mkdir "$ROOT/work"
		cp -a "$saved/changes" "$ROOT"
		output=$(<"$saved/output")
	else
		"${@:2}"
		mkdir -p "$saved"
		cp -a "$ROOT/changes" "$saved"
		echo "${output:-}" >"$saved/output"
	fi
}

client_create() {
	client_root "$@"
	root_once "${*:3} $(folder_state "$2/public")" expect_status 0 in_root sh "$SETUP"
}

# client_run ARGUMENT...: the root's package manager, answering yes.
client_run() {
	local command
	case $MANAGER in
	apt) command=(apt-get -y -o Dpkg::Use-Pty=0) ;;
	dnf) command=(dnf -y) ;;
	zypper) command=(zypper --non-interactive) ;;
	esac
	in_root env "GPU_STACK_IGNORE=${IGNORE:-}${ROOT_IGNORE:+,$ROOT_IGNORE}" "GPU_STACK_TIMEOUT=${TIMEOUT:-}" "${command[@]}" "$@"
}

client_install() {
	client_run install "$@"
}

# client_replace PACKAGE...: installs them, and lets the package manager remove what is in the way.
client_replace() {
	case $MANAGER in
	apt) client_install "$@" ;;
	dnf) client_install --allowerasing "$@" ;;
	zypper) client_install --force-resolution "$@" ;;
	esac
}

# Takes the dependencies that are no longer needed with it.
client_remove() {
	case $MANAGER in
	apt) client_run purge --autoremove "$@" ;;
	dnf) client_run remove "$@" ;;
	zypper) client_run remove --clean-deps "$@" ;;
	esac
}

client_refresh() {
	case $MANAGER in
	apt) client_run update -o APT::Update::Error-Mode=any ;;
	dnf) client_run --refresh makecache ;;
	zypper) client_run refresh ;;
	esac
}

# The boldest form of a routine upgrade.
client_upgrade() {
	client_refresh || return
	case $MANAGER in
	apt) client_run dist-upgrade ;;
	dnf) client_run --best upgrade ;;
	zypper) client_run update ;;
	esac
}

# client_packages [REGEX]: "name version" of each package that is there at all, without releases.
client_packages() {
	if [[ $MANAGER == apt ]]; then
		# shellcheck disable=SC2016
		in_root dpkg-query -W -f '${Package} ${Version} ${db:Status-Status}\n' |
			sed -E '/ (not-installed|config-files)$/d; s/(-[0-9]+)? [a-z-]+$//'
	else
		in_root rpm -qa --qf '%{NAME} %{VERSION}\n'
	fi | matching -E "^(${1:-})" | sort
}

client_is_clean() {
	if [[ $MANAGER == apt ]]; then
		expect_equal "$(in_root dpkg --audit)" ""
		in_root apt-get -qq check
	else
		in_root rpm -Va --nofiles
	fi
}

# expect_refusal COMMAND...: it fails, and no package has come, gone or changed.
expect_refusal() {
	local before
	before=$(client_packages)
	expect_error "$@"
	expect_same "$(client_packages)" "$before"
	client_is_clean
}

# expect_driver VERSION [open]: that driver and no other, with a module for the root's kernel.
expect_driver() {
	local name=gpu-stack-driver-${1%%.*}
	expect_equal "$(client_packages 'gpu-stack-driver-[0-9]+(-open)?(-dkms)? ')" \
		"$name $1"$'\n'"$name${2:+-$2}-dkms $1"
	expect_equal "$(in_root dkms status | sed -E 's/^nvidia[a-z-]*[,/] ?//; s/ \(.*//')" \
		"$1, $ROOT_KERNEL, $(root_machine): installed"
}

# for_each_manager SCENARIO MANAGER...: defines test_SCENARIO_MANAGER for each.
for_each_manager() {
	local manager
	for manager in "${@:2}"; do
		eval "test_$1_$manager() { $1 $manager; }"
	done
}

# add_foreign WHAT...: another packager's packages; see helpers/foreign/install.sh.
add_foreign() {
	expect_status 0 in_root env "VERSION=${VERSION:-}" bash -s "$@" <"$TOP/tests/helpers/foreign/install.sh"
}
