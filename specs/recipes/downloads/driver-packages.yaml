# The driver in a local repository. The files of each package inside appear below that package's path.
extends: driver-without-manifest
format: [deb, rpm]
match: ["var/*/*/usr/lib*/**/libcuda.so.[0-9][0-9][0-9].*", "var/*/*/usr/src/**/{nv-kernel.o,nv-kernel.o_binary,nv-pci.c}"]
names: ["nvidia-{,diag-}driver-local-repo-*"]
licence:
  - "var/*/{nvidia-driver,xorg-x11-drv-nvidia}*/usr/share/{doc,licenses}/*/LICENSE"
  - "var/*/{nvidia-[0-9],libnvidia-compute,libcuda1}*/usr/share/doc/*/copyright"
