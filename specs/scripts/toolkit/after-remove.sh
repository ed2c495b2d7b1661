# shellcheck shell=sh disable=SC2154
if [ ! -e '{{support}}/register' ]; then
	# ldconfig makes the soname links that a download lacks, and no package owns those.
	for folder in lib64 nvvm/lib64 extras/CUPTI/lib64; do
		[ -d '{{home}}/'"$folder" ] || continue
		for link in '{{home}}/'"$folder"/*.so.*; do
			[ -e "$link" ] || rm -f "$link"
		done
		(cd /usr/local && rmdir -p --ignore-fail-on-non-empty 'cuda-{{series}}/'"$folder") || true
	done
	if [ ! -e /usr/local/cuda ] && [ "$(readlink -m /usr/local/cuda)" = '{{home}}' ]; then
		rm /usr/local/cuda
	fi
fi
# {{> scripts/ldconfig/after-remove.sh}}
