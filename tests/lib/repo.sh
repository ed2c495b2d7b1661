# shellcheck shell=bash
# Repositories for tests. Source it after harness.sh.
# shellcheck disable=SC2034  # BACKGROUND_PID and URL are for the tests.
# shellcheck disable=SC2154  # harness.sh sets $output.

# Neither this machine's settings nor its user's play a part.
export GPU_STACK_CONFIG=
unset GPU_STACK_REPO GPU_STACK_SPECS GPU_STACK_JOBS GPU_STACK_COMPRESSION GPU_STACK_URL

generate_key() {
	local home
	home=$(mktemp -d)
	gpg --homedir "$home" --quiet --batch --passphrase '' --cert-digest-algo SHA256 \
		--quick-generate-key 'gpu-stack repository' "rsa$1" sign never
	gpg --homedir "$home" --armor --export-secret-keys >secret.asc
	chmod 644 secret.asc
	gpgconf --homedir "$home" --kill all
	rm -r "$home"
}

# shared_key [NAME] [BITS]: prints the path of a secret key that is made once. gpu-stack's own keys
# have 4096 bits, whose signatures would be nearly half the cost of a test's build.
shared_key() {
	local bits=${2:-2048}
	echo "$(cached "signing-key-${1:-first}-$bits" generate_key "$bits")/secret.asc"
}

# repo_create DIR: an empty repository that signs with the shared key.
repo_create() {
	gpu-stack key --repo "$1" import "$(shared_key first)" >/dev/null
}

# repo_fingerprint DIR
repo_fingerprint() {
	gpu-stack key --repo "$1" | awk '$2 == "signing" { print $1 }' | nonempty
}

# Small stand-ins by short name, for tests in which their content does not matter.
declare -rA REPO_DOWNLOADS=(
	[driver]=NVIDIA-Linux-x86_64-535.261.03.run
	[cuda]=cuda_8.0.27_linux.run
	[cuda9]=cuda_9.2.148_396.37_linux.run
	[cudnn5]=cudnn-8.0-linux-x64-v5.1.tgz
	[cudnn6]=cudnn-8.0-linux-x64-v6.0.21.tgz
	[cudnn7]=cudnn-8.0-linux-x64-v7.1.4.tgz
)

# repo_make_downloads: for set_up.
repo_make_downloads() {
	"$TOP/tests/fixtures/stand-ins.py" "$SHARED/downloads" "${REPO_DOWNLOADS[@]}"
}

repo_download() {
	echo "$SHARED/downloads/${REPO_DOWNLOADS[$1]}"
}

# repo_add DIR [--OPTION=VALUE | SHORT-NAME]...: builds, and leaves what it printed in $output.
repo_add() {
	local repo=$1 word arguments=()
	shift
	for word; do
		[[ $word == -* ]] || word=$(repo_download "$word")
		arguments+=("$word")
	done
	[[ -e $repo ]] || repo_create "$repo"
	expect_status 0 gpu-stack build --repo "$repo" --accept-license "${arguments[@]}"
}

# repo_packages DIR [OPTION...]: "name version-release" of each package.
repo_packages() {
	gpu-stack list --repo "$@" | awk '{ print $1, $2 }'
}

# repo_edit_records DIR JQ-FILTER: changes repository.json and its copy, with a checksum that fits.
repo_edit_records() {
	local data
	data=$(jq -c "del(.sha256) | $2" "$1/records/repository.json")
	printf '{"sha256":"%s",%s' "$(printf %s "$data" | sha256sum | cut -c -64)" "${data:1}" |
		tee "$1/recovery/records/repository.json" >"$1/records/repository.json"
}

# flip_bit FILE OFFSET
flip_bit() {
	/usr/bin/python3 -c 'import sys
with open(sys.argv[1], "r+b") as f:
    f.seek(int(sys.argv[2])); byte = f.read(1)[0]; f.seek(-1, 1); f.write(bytes([byte ^ 1]))' "$@"
}

# tree_state FOLDER...: the names, modes, link targets and contents below them.
tree_state() {
	local folder
	for folder; do
		(
			cd "$folder" || exit
			find . -printf '%p %M %l\n' | sort
			find . -type f -exec sha256sum {} + | sort -k 2
		)
	done
}

# expect_untouched FOLDER TEXT COMMAND...: COMMAND fails, says TEXT, and leaves FOLDER as it is.
expect_untouched() {
	local before
	before=$(tree_state "$1")
	expect_status 1 "${@:3}"
	expect_contains "$output" "$2"
	expect_same "$(tree_state "$1")" "$before"
}

# with_clock OFFSET COMMAND...: COMMAND sees another time, also on files unless told otherwise.
with_clock() {
	ASAN_OPTIONS=verify_asan_link_order=0 faketime -m -f "$@"
}

# apt_accepts URL KEY [PACKAGE...]: the machine's apt, kept to a scratch folder, checks the index at
# URL and downloads the packages. Calls in one folder share its lists, as one client's would.
apt_accepts() {
	local url=$1 key home=$PWD/${APT_HOME:-apt-home}
	key=$(realpath "$2")
	shift 2
	mkdir -p "$home"/{etc/apt/{apt.conf.d,preferences.d},var/{lib/apt/lists,cache/apt/archives}/partial,got}
	touch "$home/status"
	echo "deb [arch=amd64 signed-by=$key] $url/deb stable main" >"$home/etc/apt/sources.list"
	cat >"$home/apt.conf" <<-END
		Dir "$home";
		Dir::State::status "$home/status";
		APT::Sandbox::User "$(id -un)";
		Acquire::Retries "0";
	END
	APT_CONFIG=$home/apt.conf apt-get -qq update --error-on=any || return
	(($# > 0)) || return 0
	rm -f "$home"/got/*
	(cd "$home/got" && APT_CONFIG=$home/apt.conf apt-get -qq download "$@")
}

# in_background LOG COMMAND...: runs until the test ends. Sets $BACKGROUND_PID.
in_background() {
	local log=$1
	shift
	: >"$log"
	"$@" >>"$log" 2>&1 &
	BACKGROUND_PID=$!
	BACKGROUND_PIDS+=("$!")
	trap 'kill "${BACKGROUND_PIDS[@]}" 2>/dev/null || true; wait' EXIT
}

# wait_until COMMAND...
wait_until() {
	local deadline=$((SECONDS + 120))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*"
		sleep 0.05
	done
}

# start_server LOG COMMAND...: for one that prints its address first. Sets $URL.
start_server() {
	in_background "$@"
	wait_until test -s "$1"
	URL=$(grep -o -m 1 'http://.*' "$1") || fail "no server: $(<"$1")"
}

# repo_serve DIR: sets $URL, and logs to DIR.log.
repo_serve() {
	start_server "$1.log" gpu-stack serve --repo "$1" --listen 127.0.0.1:0
}

free_port() {
	/usr/bin/python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# start_nginx SERVER-BLOCK-FILE URL: with Debian's defaults for the rest, and two workers.
start_nginx() {
	mkdir nginx
	cat >nginx/nginx.conf <<-END
		daemon off;
		worker_processes 2;
		pid nginx.pid;
		events { worker_connections 2048; }
		http {
			include /etc/nginx/mime.types;
			sendfile on;
			tcp_nopush on;
			access_log access.log;
			$(printf '%s_temp_path temporary;\n' client_body proxy fastcgi uwsgi scgi)
			include $PWD/$1;
		}
	END
	in_background nginx/log /usr/sbin/nginx -p "$PWD/nginx" -c nginx.conf -e stderr
	wait_until curl -sk "$2"
}
