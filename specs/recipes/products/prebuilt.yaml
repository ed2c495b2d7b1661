# Takes the place of a driver's -dkms package on a host whose modules are prebuilt. Every export of
# that driver and flavour gives this same package.
extends: driver-modules
group: "{{base}}{{variant}}-prebuilt"
built-from: "{{base}}={{version}} {{#if flavour = open}}open-{{/if}}kernel-modules"
facts:
  variant: "{{#if flavour = open}}-open{{/if}}"
  modules: nvidia nvidia-uvm nvidia-modeset nvidia-drm nvidia-peermem

packages:
  main:
    name: "{{base}}{{variant}}-prebuilt"
    summary: "NVIDIA driver {{branch}}, prebuilt {{flavour}} kernel modules"
    description: >-
      With this package each kernel gets its modules from a {{base}}{{variant}}-kmod package, so the
      host needs no compiler. It also keeps nouveau off the cards.
    section: non-free/kernel
    keep-empty: yes
    pre-depends: [gpu-doctor]
    depends: ["{{base}} = {{version}}"]
    provides:
      # dpkg has no way to ask for any release of one version among alternatives.
      - {value: "{{base}}-prebuilt-{{version}}", when: format = deb}
      - {value: "{{base}}-module = {{version}}", when: format = rpm}
    hooks: [prebuilt, driver-guard, {value: driver-stage, when: format = rpm}]
    catalog: ["prebuilt {{version}} {{flavour}}"]
    triggers:
      - interest-noawait gpu-stack-kmod-removed
      - value: "triggerin kernel kernel-core {{#if architecture = aarch64}}kernel-64k kernel-64k-core {{/if}}{{#each suse_kernels}}kernel-{{item}} {{/each}}-- /usr/lib/gpu-stack/watch-kernels"
        when: format = rpm
    files:
      - {to: /usr/lib/gpu-stack/build-modules, template: files/driver/set-up-prebuilt.sh}
      - {to: /usr/lib/gpu-stack/watch-kernels, template: files/driver/watch-kernels.sh}
      - to: /etc/kernel/postinst.d/gpu-stack
        text: "#!/bin/sh\n[ ! -x /usr/lib/gpu-stack/watch-kernels ] || /usr/lib/gpu-stack/watch-kernels\n"
        config: yes
        when: format = deb
