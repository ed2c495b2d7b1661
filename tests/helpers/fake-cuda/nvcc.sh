#!/bin/sh
# Stands in for nvcc. FAKE_NVCC says how it behaves, and it logs its arguments in FAKE_NVCC_LOG.
set -eu

echo "$*" >>"${FAKE_NVCC_LOG:-/dev/null}"
refuse() {
	echo "$1" >&2
	exit 1
}

program='echo "Result = PASS"'
case ${FAKE_NVCC:-}:$* in
old:*-arch=*) refuse "nvcc fatal   : Unsupported gpu architecture 'compute_61'" ;;
new-gcc:*) refuse 'host_config.h:119:2: error: #error -- unsupported GNU version!' ;;
no-gcc:*) refuse 'gcc: No such file or directory' ;;
broken:*) refuse 'cuda_runtime.h: fatal error: No such file or directory' ;;
hang:*)
	echo $$ >"$FAKE_NVCC_LOG"
	touch "$TMPDIR/intermediate"
	exec sleep 60
	;;
wrong:*) program='echo "nbody: 7 wrong values"; exit 1' ;;
silent:*) program=true ;;
old-driver:*) program='echo "CUDA error 35: CUDA driver version is insufficient"; exit 1' ;;
esac
while [ "$1" != -o ]; do
	shift
done
[ -f "$3" ] || refuse "nvcc fatal   : cannot open $3"
printf '#!/bin/sh\n%s\n' "$program" >"$2"
chmod +x "$2"
