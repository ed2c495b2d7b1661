#!/bin/sh
# apt's APT::Update::Post-Invoke hook. On a host with prebuilt modules, the new indexes decide which
# kernels are held back.
# {{> scripts/parts/timeout.sh}}
grep -qs . /usr/share/gpu-stack/installed/gpu-stack-driver-*-prebuilt || exit 0
with_timeout /usr/bin/gpu-doctor guard --apt --hold-kernels </dev/null
