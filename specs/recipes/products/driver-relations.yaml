# The names that other packages ask of a driver, and those of the drivers that ours replaces.
extends: driver-files
facts:
  has_nvcuvid: {exists: "**/libnvcuvid.so*"}
  has_encode: {exists: "**/libnvidia-encode.so*"}
  has_opencl: {exists: "**/nvidia.icd"}
  has_vulkan: {exists: "**/nvidia_icd.json*"}

  # These get NVIDIA's version without a release, so they never satisfy the exact dependencies that
  # hold another packager's driver together. cuda-drivers and nvidia-open are not among them: what
  # asks for those would bring NVIDIA's driver back with its next upgrade.
  versioned_names: [{value: libcuda.so.1 libcuda1 libnvidia-ml.so.1 libnvidia-ml1, when: format = deb}, ""]
  compute_names:
    - when: format = deb
      value: >-
        nvidia-smi {{#if has_nvcuvid}}libnvcuvid1{{/if}} {{#if has_encode}}libnvidia-encode1{{/if}}
        {{#if has_opencl}}nvidia-opencl-icd opencl-icd{{/if}}
        {{#each cuda_series}}libcuda-{{item}}-1 {{/each}}
    - >-
      libcuda.so.1()(64bit) libnvidia-ml.so.1()(64bit)
      {{#if has_nvcuvid}}libnvcuvid.so.1()(64bit){{/if}}
      {{#if has_encode}}libnvidia-encode.so.1()(64bit){{/if}}
  graphics_names: >-
    vdpau-driver xorg-driver-video {{#if has_vendor_gl}}libglx-vendor libegl-vendor{{/if}}
    {{#if has_vulkan}}vulkan-icd nvidia-vulkan-icd-any{{/if}}

  # The start of this list, up to the newest series that the branch runs.
  cuda_series:
    - {text: "{{cuda_max}} {{known_series}}", find: '^(\S+) (.*?\b\1)\b', value: "$2"}
    - {value: "{{known_series}}", when: branch > 580}
    - ""
  cuda_max: [{table: compat/driver.tsv, where: {branch: "{{branch}}"}, column: cuda_max}, ""]
  known_series: >-
    5.0 5.5 6.0 6.5 7.0 7.5 8.0 9.0 9.1 9.2 10.0 10.1 10.2 11.0 11.1 11.2 11.3 11.4 11.5 11.6 11.7
    11.8 12.0 12.1 12.2 12.3 12.4 12.5 12.6 12.7 12.8 12.9 13.0

  # Whatever is tied to a driver's version, graphics included. A virtual name stands for every branch.
  #
  # apt removes a package before ours is unpacked only if that very package of ours conflicts with
  # it, so each of ours names them all. It follows that none of ours may provide one of these names.
  rivals:
    - {value: "cuda-drivers nvidia-open {{debian_rivals}} {{ubuntu_rivals}}", when: format = deb}
    - "cuda-drivers nvidia-open {{redhat_rivals}} {{suse_rivals}}"
  # The compute package provides these itself, so only it can conflict with them.
  rival_compute:
    - when: format = deb
      value: libcuda1 libcuda-5.0-1 libnvidia-ml.so.1 nvidia-smi libnvcuvid1 libnvidia-encode1 nvidia-opencl-icd
    - ""
  # These work with any version, so they may stay unless we bring our own.
  rival_graphics: nvidia-settings nvidia-xconfig

  # Debian's, and NVIDIA's for Debian. The alternatives packages own none of our paths, but make
  # links there, and delete what they find there when they leave. glx-diversions, and the
  # nvidia-installer-cleanup that it needs, stay: apt would remove it before those, and its script fail.
  debian_rivals: >-
    nvidia-alternative-any glx-alternative-nvidia
    nvidia-support nvidia-kernel-common nvidia-kernel-support-any nvidia-driver nvidia-driver-any
    nvidia-driver-bin nvidia-driver-bin-{{version}} nvidia-driver-cuda nvidia-driver-libs-any
    xserver-xorg-video-nvidia-any
    nvidia-persistenced nvidia-modprobe nvidia-powerd nvidia-cuda-mps nvidia-suspend-common
    nvidia-opencl-common nvidia-egl-common nvidia-vulkan-common nvidia-nonglvnd-vulkan-common
    libcuda1-any libnvidia-cfg1-any libnvidia-fbc1 libnvidia-ifr1 libnvidia-gpucomp libnvidia-api1
    libnvidia-pkcs11 libnvidia-sandboxutils libnvidia-vksc-core libnvidia-wayland-client
    libnvidia-nvvm704 libnvidia-present libnvidia-tileiras
    firmware-nvidia-gsp firmware-nvidia-gsp-{{version}} firmware-nvidia-tesla-gsp
    firmware-nvidia-tesla-535-gsp
    {{#each debian_libraries}}libnvidia-{{item}} libnvidia-legacy-340xx-{{item}}
    libnvidia-legacy-390xx-{{item}} libnvidia-tesla-{{item}} libnvidia-tesla-418-{{item}}
    libnvidia-tesla-450-{{item}} libnvidia-tesla-460-{{item}} libnvidia-tesla-470-{{item}}
    libnvidia-tesla-535-{{item}} {{/each}}
  # These depend on no other part of the driver, and would stay behind.
  debian_libraries: >-
    glcore eglcore glvkspirv rtcore cbl compiler fatbinaryloader ptxjitcompiler1 nvvm4 allocator1
    ngx1 pkcs11-openssl3

  # Ubuntu's, and NVIDIA's for Ubuntu. Firmware has no virtual name; only our version's shares a path.
  ubuntu_rivals: >-
    nvidia-driver-binary nvidia-utils nvidia-compute-utils libnvidia-compute libnvidia-decode
    libnvidia-encode libnvidia-common libnvidia-gl libnvidia-extra libnvidia-gpucomp-{{branch}}
    nvidia-firmware nvidia-firmware-{{branch}} nvidia-firmware-{{branch}}-{{version}}
    nvidia-firmware-{{branch}}-server-{{version}}

  # NVIDIA's, negativo17's, RPM Fusion's and ELRepo's.
  redhat_rivals: >-
    nvidia-driver nvidia-driver-libs nvidia-driver-cuda nvidia-driver-cuda-libs nvidia-driver-NVML
    nvidia-driver-NvFBCOpenGL libnvidia-ml libnvidia-cfg libnvidia-fbc libnvidia-gpucomp
    nvidia-kmod-common nvidia-persistenced nvidia-modprobe xorg-x11-nvidia nvidia-x11-drv
    nvidia-x11-drv-libs xorg-x11-drv-nvidia xorg-x11-drv-nvidia-libs xorg-x11-drv-nvidia-cuda
    xorg-x11-drv-nvidia-cuda-libs
    {{#each redhat_legacy}}nvidia-x11-drv-{{item}} nvidia-x11-drv-{{item}}-libs
    xorg-x11-drv-nvidia-{{item}} xorg-x11-drv-nvidia-{{item}}-libs xorg-x11-drv-nvidia-{{item}}-cuda
    xorg-x11-drv-nvidia-{{item}}-cuda-libs {{/each}}

  suse_rivals: >-
    libnvidia-gpucomp-32bit kernel-firmware-nvidia-gsp-G06 kernel-firmware-nvidia-gspx-G06
    kernel-firmware-nvidia-gspx-G06-cuda
    {{#each suse_old}}x11-video-nvidia{{item}} nvidia-compute{{item}} nvidia-gl{{item}} {{/each}}
    {{#each suse_new}}nvidia-common-{{item}} nvidia-compute-{{item}} nvidia-compute-{{item}}-32bit
    nvidia-compute-utils-{{item}} nvidia-gl-{{item}} nvidia-gl-{{item}}-32bit nvidia-video-{{item}}
    {{/each}}
