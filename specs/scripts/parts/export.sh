# shellcheck shell=sh
# pack_modules BUILD FOLDER FILE: adds the modules that build_aside left in BUILD to FOLDER, which has
# the start of their description, and packs that as FILE. Only gpu-doctor carries this function.
pack_modules() (
	set -e
	names=
	mkdir "$2/modules"
	for module in "$1"/*/module/*.ko*; do
		name=${module##*/}
		name=${name%%.ko*}
		# The repository signs them, and only a plain module loads everywhere.
		case $module in
		*.xz) xz -dc ;;
		*.zst) zstd -qdc ;;
		*.gz) gzip -dc ;;
		*) cat ;;
		esac <"$module" >"$2/modules/$name.ko"
		names="${names:+$names }$name"
	done
	echo "modules=$names" >>"$2/gpu-stack-modules.txt"
	tar -C "$2" --owner=0 --group=0 -cz . >"$3"
	gzip -t <"$3"
)
