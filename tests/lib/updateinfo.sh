# shellcheck shell=bash
# A repository with security fixes, and clients that lack them. Source it after harness.sh.

# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"
# shellcheck source=tests/lib/advisories.sh
source "$TOP/tests/lib/advisories.sh"
# shellcheck source=tests/lib/kernels.sh
source "$TOP/tests/lib/kernels.sh"

readonly MARKUP='GPU Display Driver <b>&amp; "x"</title> ]]> %{name} -- é'

# Makes ./repo, in which only 580.82.07 was built before the bulletins came.
publish_fixes() {
	publish_quick_drivers repo 580.82.07
	# XML has no way to write the last two characters.
	TITLE=$MARKUP$'\e\xef\xbf\xbf' REVISED=2025-11-03 make_bulletin bulletins 5703 2025-10-09 \
		CVE-2025-23282:7.0:580.95.05 CVE-2025-23300:5.5:580.95.05 CVE-2025-23282:7.0:535.274.02
	make_bulletin bulletins 5747 2026-01-27 CVE-2026-1000:3.3:580.126.09
	gpu-stack audit --repo repo --import bulletins
	publish_quick_drivers repo 580.95.05 580.126.09
}

# client_with_driver MANAGER REPO VERSION [OPTION...]
client_with_driver() {
	client_create "$1" "$2" "$TESLA_T4"
	in_root gpu-doctor driver "$3" --module proprietary "${@:4}"
	client_install gpu-stack-driver-580
}

# Installs hello 1, and offers version 2 as the distribution's security update.
offer_other_fix() {
	local folder=/etc/yum.repos.d
	[[ $MANAGER == dnf ]] || folder=/etc/zypp/repos.d
	mkdir distro
	(cd distro && pack_rpm hello 1-1 '' && pack_rpm hello 2-1 '')
	echo '<updates><update from="distro" status="final" type="security" version="1">
		<id>DISTRO-1</id><title>hello</title><pkglist><collection>
		<package name="hello" version="2" release="1" arch="x86_64"/>
		</collection></pkglist></update></updates>' >updateinfo.xml
	createrepo_c --quiet distro
	modifyrepo_c updateinfo.xml distro/repodata
	root_bind distro /srv/distro
	printf '%s\n' '[distro]' name=distro baseurl=file:///srv/distro gpgcheck=0 |
		in_root tee "$folder/distro.repo"
	in_root sh -c 'rpm -i /srv/distro/hello-1-1*.rpm'
	client_refresh
}

# Prints "ID SEVERITY" for each of our advisories that dnf shows.
shown_advisories() {
	client_run -q updateinfo list "$@" | awk '$3 ~ /^gpu-stack/ { print $1, $2 }' | sort -u
}
