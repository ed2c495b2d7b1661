#!/bin/bash
# Real apt, dnf and zypper install by every route that a repository can take to them.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/client.sh"

set_up() {
	repo_make_downloads
	repo_add origin cuda cudnn5
}

# install_from MANAGER URL: with the key pinned, in a root that cannot see the repository's folder.
install_from() {
	mkdir -p "media-$1"
	curl -fsS -o "media-$1/setup.sh" "$2/setup.sh"
	ROOT_NAME=root-$1 client_root "$1" "media-$1"
	[[ ! ${CURL_CA_BUNDLE:-} ]] ||
		in_root sh -ec 'cat >/usr/local/share/ca-certificates/lab.crt; update-ca-certificates' \
			<"$CURL_CA_BUNDLE"
	in_root sh /srv/gpu/setup.sh --fingerprint "$(repo_fingerprint "$SHARED/origin")" "$2"
	install_toolkit
}

install_toolkit() {
	client_install gpu-stack-8.0-toolkit
	expect_contains "$(client_packages gpu-stack-8.0)" "gpu-stack-8.0-cudnn5 5.1.5"
	in_root test -x /usr/local/cuda-8.0/bin/nvcc
}

install_all_from() {
	local manager
	for manager in apt dnf zypper; do
		install_from "$manager" "$1"
	done
}

test_through_serve() {
	start_server log gpu-stack serve --repo "$SHARED/origin" --listen 127.0.0.1:0
	install_all_from "$URL"
}

test_through_a_replica() {
	start_server log gpu-stack serve --repo "$SHARED/origin" --listen 127.0.0.1:0
	gpu-stack mirror --repo replica --key "$SHARED/origin/public/gpu-stack.gpg" "$URL"
	kill "$BACKGROUND_PID"
	repo_serve replica
	install_all_from "$URL"
}

test_through_a_bundle() {
	local manager
	gpu-stack bundle --repo "$SHARED/origin" --stack 8.0 gpu.tar
	tar -xf gpu.tar
	for manager in apt dnf zypper; do
		ROOT_NAME=root-$manager client_root "$manager" gpu-repo
		in_root sh /srv/gpu/setup.sh file:///srv/gpu
		install_toolkit
	done
}

outsider_gets() {
	curl -s --interface 127.0.0.2 --path-as-is -o /dev/null -w '%{http_code}' "$@"
}

test_through_nginx_with_tls_and_access_control() {
	local port
	port=$(free_port)
	URL=https://127.0.0.1:$port
	mkdir tls
	openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext subjectAltName=IP:127.0.0.1 \
		-keyout tls/key.pem -out tls/certificate.pem
	echo "lab:$(openssl passwd -apr1 secret)" >htpasswd
	sed "s|listen 443|listen 127.0.0.1:$port|; s|/etc/gpu-stack|$PWD|; s|10.0.0.0/8|127.0.0.1|
		s|/srv/gpu|$SHARED/origin|" "$TOP/specs/server/nginx.conf" >site.conf
	start_nginx site.conf "$URL"
	export CURL_CA_BUNDLE=$PWD/tls/certificate.pem
	expect_equal "$(outsider_gets "$URL/setup.sh")" 401
	expect_equal "$(outsider_gets "$URL/deb/pool/main/gpu-stack-8.0_8.0.27-1_amd64.deb")" 401
	expect_equal "$(outsider_gets -u lab:secret "$URL/setup.sh")" 200
	expect_equal "$(outsider_gets -u lab:secret "$URL/../records/manifest")" 400
	gpu-stack mirror --repo replica --key "$SHARED/origin/public/gpu-stack.asc" "$URL"
	install_all_from "$URL"
}

fetch_seaweedfs() {
	micromamba create --quiet --yes --prefix "$PWD/env" -c conda-forge seaweedfs
}

# Sets $URL, and makes s3: an rclone remote.
start_object_store() {
	local weed part options=() s3_port
	command -v micromamba >/dev/null || skip "SeaweedFS comes from conda-forge, which needs micromamba"
	weed=$(cached seaweedfs fetch_seaweedfs)/env/bin/weed
	s3_port=$(free_port)
	for part in {master,volume,filer}.port{,.grpc} s3.port.grpc; do
		options+=("-$part=$(free_port)")
	done
	mkdir data
	cat >identities.json <<-'END'
		{"identities": [
			{"name": "anonymous", "actions": ["Read"]},
			{"name": "lab", "actions": ["Admin", "Read", "Write", "List"],
			 "credentials": [{"accessKey": "lab", "secretKey": "secret"}]}]}
	END
	URL=http://127.0.0.1:$s3_port
	export AWS_EC2_METADATA_DISABLED=true RCLONE_CONFIG=/dev/null RCLONE_CONFIG_S3_TYPE=s3 \
		RCLONE_CONFIG_S3_PROVIDER=SeaweedFS RCLONE_CONFIG_S3_ENDPOINT=$URL \
		RCLONE_CONFIG_S3_ENV_AUTH=false RCLONE_CONFIG_S3_ACCESS_KEY_ID=lab \
		RCLONE_CONFIG_S3_SECRET_ACCESS_KEY=secret
	unset AWS_CA_BUNDLE
	in_background weed.log "$weed" server -dir=data -ip=127.0.0.1 -ip.bind=127.0.0.1 \
		-master.telemetry=false -master.volumeSizeLimitMB=64 -volume.preStopSeconds=0 -s3 \
		-s3.ip.bind=127.0.0.1 "-s3.port=$s3_port" -s3.port.iceberg=0 -s3.config=identities.json \
		"${options[@]}"
	wait_until curl -s "$URL"
}

test_through_an_object_store() {
	start_object_store
	cp -a "$SHARED/origin" origin
	gpu-stack push --repo origin s3:packages/gpu
	install_all_from "$URL/packages/gpu"
	repo_add origin cudnn6
	gpu-stack prune --repo origin --keep 0
	gpu-stack push --repo origin --delete s3:packages/gpu
	client_refresh
	client_install gpu-stack-8.0-cudnn6
	gpu-stack mirror --repo replica --key origin/public/gpu-stack.asc "$URL/packages/gpu"
	gpu-stack verify --repo replica
}

upgrade_and_install() {
	client_upgrade
	client_install "$@"
}

across_a_rotation() {
	local old
	cp -a "$SHARED/origin" origin
	old=$(repo_fingerprint origin)
	repo_serve origin
	install_from "$1" "$URL"
	cp -a "$ROOT" asleep

	# The client is off while the new key arrives and more is published.
	gpu-stack key --repo origin import "$(shared_key second)"
	repo_add origin cudnn6
	client_upgrade
	gpu-stack key --repo origin retire
	repo_add origin cudnn7
	client_upgrade
	client_install gpu-stack-8.0-cudnn7
	# Its snapshots bear the old key.
	in_root sh /srv/gpu/setup.sh --snapshot 1 "$URL"
	client_refresh

	# This one also slept through the retirement. The manual's remedy needs no new trust.
	ROOT=$PWD/asleep
	expect_error upgrade_and_install gpu-stack-8.0-cudnn7
	expect_contains "${output,,}" signature
	in_root sh /srv/gpu/setup.sh --snapshot "key-${old: -8}" "$URL"
	client_upgrade
	in_root find /etc '(' -name gpu-stack.list -o -name gpu-stack.repo ')' \
		-exec sed -i 's|/snapshots/key-[0-9A-F]*||' {} +
	client_upgrade
	client_install gpu-stack-8.0-cudnn7
}
for_each_manager across_a_rotation apt dnf zypper

test_the_unit_is_valid() {
	sed "s|^ExecStart=gpu-stack|ExecStart=$BUILD/gpu-stack|; /^Documentation=/d" \
		"$TOP/specs/server/gpu-stack.service" >gpu-stack.service
	expect_status 0 systemd-analyze verify ./gpu-stack.service
	expect_lacks "$output" gpu-stack
}

run_tests "$@"
