# One driver branch. Its packages move together, and exclude those of every other branch.
extends: driver-relations
group: "{{base}}"
facts:
  has_persistenced: {exists: nvidia-persistenced}
  # Earlier branches have these only as examples, among the documents.
  has_sleep_units: {exists: "**/nvidia-suspend.service", when: version >= 465}
  sleep_actions: suspend hibernate hybrid-sleep suspend-then-hibernate
  has_vendor_gl: {exists: "libGLX_nvidia.so*"}
  has_own_glx: {exists: "**/libglx.so*"}
  has_uvm_folder: {exists: uvm/Makefile}
  has_uvm_fragment: {exists: "**/dkms.conf.fragment"}
  # NVIDIA's packages of the open modules have their whole source, and build them in this folder.
  open_module_folder: {path: '^(kernel-open)/Kbuild$'}
  module_description: >-
    Sources that DKMS builds for every installed kernel, and for each kernel that comes later.
    This package also keeps nouveau off the cards.
  module_needs: dkms gcc make

parts:
  libcuda: {from: "**/libcuda.so.*", required: yes}
  kernel-modules: {tag: KERNEL_MODULE_SRC, required: yes}
  open-kernel-modules: {tag: open}
  firmware: {tag: FIRMWARE}
  nvidia-smi: {from: "**/nvidia-smi"}
  nvml: {from: "**/libnvidia-ml.so.*"}
  graphics: {from: "**/nvidia_drv.so"}
  32-bit-libraries: {tag: COMPAT32}

# Items under "when: flavour" are those of the two module packages.
each-package:
  pre-depends: [{value: gpu-doctor, when: "!unguarded"}]
  depends:
    - {value: "{{base}} = this", when: flavour}
    - {value: "{{item}}", each: module_needs, when: flavour}
  provides: [{value: "{{base}}-module = this", when: flavour}]
  conflicts: [{value: "{{item}}", each: rivals, when: "!unguarded"}]
  hooks: [{value: driver-guard, when: "!unguarded"}, {value: driver-stage, when: format = rpm}]
  triggers:
    - value: "triggerin {{#each suse_kernels}}kernel-{{item}} kernel-{{item}}-devel {{/each}}-- /usr/lib/gpu-stack/follow-kernels"
      when: flavour and format = rpm
  files:
    - {to: "{{sources}}/dkms.conf", template: files/driver/dkms.conf, when: flavour}
    - {to: "{{sources}}/gpu-stack-sign", template: files/driver/sign-modules.sh, when: flavour}
    - {to: "{{sources}}/patches/$name", copy: "patches/{{{branch}},{{version}}}{{variant}}/*.patch", when: flavour}
    - {to: /usr/lib/gpu-stack/build-modules, template: files/driver/build-modules.sh, when: flavour}
    - {to: /usr/lib/gpu-stack/follow-kernels, template: files/driver/follow-kernels.sh, when: flavour and format = rpm}

packages:
  compute:
    name: "{{base}}"
    summary: "NVIDIA driver {{branch}}, for computing"
    description: >-
      The libraries and tools that CUDA programs need, and the services that bring the GPUs up at
      boot. It leaves the desktop's OpenGL alone: that is in {{base}}-graphics.
    keep-empty: yes
    depends:
      - {value: "{{base}}-dkms = this | {{base}}-open-dkms = this | {{base}}-prebuilt-{{version}}", when: format = deb}
      - {value: "{{base}}-module = this", when: format = rpm}
      - kmod
      - {value: passwd, when: format = deb and has_persistenced}
      - {value: /usr/sbin/useradd, when: format = rpm and has_persistenced}
    suggests: ["{{base}}-graphics", "{{base}}-docs"]
    provides:
      - gpu-stack-driver = this
      - {value: "{{item}} = {{version}}", each: versioned_names}
      - {value: "{{item}}", each: compute_names}
    conflicts: [gpu-stack-driver, {value: "{{item}}", each: rival_compute}]
    replaces: [gpu-stack-driver, {value: nvidia-installer-cleanup, when: format = deb}]
    # Not the video libraries, which would bring X with them.
    scan: ["**/lib{cuda,nvidia-ml}.so*", /usr/bin/nvidia-smi]
    hooks: [ldconfig, driver, cdi]
    triggers: [activate-noawait ldconfig]
    catalog: [{value: "gpus {{version}} {{gpus}}", when: gpus}]
    files:
      - {to: /usr/lib/nvidia/alternate-install-present, template: files/driver/alternate-install-present}
      # SELinux labels a file in /usr/lib as a library, which systemd and udev may not run.
      - {to: /usr/libexec/gpu-stack/start-devices, template: files/driver/start-devices.sh}
      - {to: /usr/lib/gpu-stack/start-devices, link: ../../libexec/gpu-stack/start-devices}
      - {to: /usr/libexec/gpu-stack/load-peermem, template: files/driver/load-peermem.sh}
      - {to: /usr/libexec/gpu-stack/allow-gpu-memory, template: files/driver/allow-gpu-memory.sh, when: architecture = aarch64}
      - {to: /usr/libexec/gpu-stack/add-persistenced-user, template: files/driver/add-persistenced-user.sh, when: has_persistenced}
      - {to: /lib/udev/rules.d/71-gpu-stack.rules, template: files/driver/udev.rules}
      - {to: /etc/init/gpu-stack.conf, template: files/driver/upstart.conf, config: yes, when: format = deb}
      - {to: "{{systemd}}/system/$name", copy: "files/driver/gpu-stack-*.service"}
      - {to: "{{systemd}}/system/gpu-stack-peermem.service", template: files/driver/peermem.service}
      - {to: "{{systemd}}/system/nvidia-persistenced.service", template: files/driver/nvidia-persistenced.service, when: has_persistenced}
      - {to: "{{systemd}}/system/multi-user.target.wants/{{item}}.service", link: "../{{item}}.service", each: services}
    facts:
      services: "gpu-stack-devices gpu-stack-test{{#if has_persistenced}} nvidia-persistenced{{/if}}"

  dkms:
    name: "{{base}}-dkms"
    summary: "NVIDIA driver {{branch}}, proprietary kernel modules"
    description: "{{module_description}}"
    section: non-free/kernel
    facts: {flavour: proprietary, variant: ""}

  open-dkms:
    name: "{{base}}-open-dkms"
    summary: "NVIDIA driver {{branch}}, open kernel modules"
    description: "{{module_description}}"
    section: non-free/kernel
    facts: {flavour: open, variant: -open}

  graphics:
    name: "{{base}}-graphics"
    summary: "NVIDIA driver {{branch}}, OpenGL, Vulkan, VDPAU and X"
    description: >-
      For hosts whose screen is on an NVIDIA card, or that render on one. It replaces no file of the
      distribution and writes no xorg.conf.
    depends: ["{{base}} = this"]
    recommends: [libglx0, libegl1, libvulkan1, libvdpau1, {value: kbd, when: has_sleep_units}]
    provides: [gpu-stack-driver-graphics, {value: "{{item}}", each: graphics_names, when: format = deb}]
    conflicts: [gpu-stack-driver-graphics, {value: "{{item}}", each: rival_graphics}]
    replaces: [gpu-stack-driver-graphics]
    scan: ["{{libdir}}/**"]
    hooks: [graphics, sleep, cdi]
    triggers:
      - activate-noawait ldconfig
      - "interest-noawait {{libdir}}/libGLX.so.0"
      - interest-noawait /usr/bin/Xorg
    files:
      - {to: /usr/lib/gpu-stack/select-graphics, template: files/driver/select-graphics.sh}
      - {to: /usr/lib/gpu-stack/set-up-sleep, template: files/driver/set-up-sleep.sh}
      # Branch 364 brought nvidia-drm.
      - {to: /lib/modprobe.d/00-gpu-stack-modeset.conf, template: files/driver/modeset.conf, when: version >= 364}
      - {to: "{{systemd}}/system/gpu-stack-devices.service.d/$name", copy: files/driver/load-drm.conf, when: version >= 364}
      - to: "{{systemd}}/system/systemd-{{item}}.service.d/gpu-stack.conf"
        template: files/driver/no-freeze.conf
        each: sleep_actions
        when: has_sleep_units

  compat32:
    name: "{{base}}-compat32"
    summary: "NVIDIA driver {{branch}}, 32-bit libraries"
    description: For 32-bit programs that use CUDA, OpenGL or Vulkan.
    depends:
      - "{{base}} = this"
      - {value: libc6-i386, when: format = deb}
      - {value: libc.so.6, when: format = rpm}
    provides: [gpu-stack-driver-compat32]
    conflicts: [gpu-stack-driver-compat32]
    replaces: [gpu-stack-driver-compat32]
    hooks: [ldconfig]
    triggers: [activate-noawait ldconfig]

  docs:
    name: "{{base}}-docs"
    summary: "NVIDIA driver {{branch}}, documentation"
    description: NVIDIA's manual, change log and list of supported GPUs.
    section: non-free/doc
    facts: {unguarded: yes}
