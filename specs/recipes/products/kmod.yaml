# One driver's modules for one kernel package.
extends: common
group: "{{base}}{{variant}}-kmod-{{kernel_id}}"
built-from: "{{base}}={{version}} {{#if flavour = open}}open-{{/if}}kernel-modules"
signs-modules: yes
facts:
  branch: {text: "{{version}}", find: '^(\d+)'}
  base: "gpu-stack-driver-{{branch}}"
  variant: "{{#if flavour = open}}-open{{/if}}"
  # Every package exists in both formats, so the one that no host can use is left without modules.
  fits: {text: "{{format}} {{kernel_format}}", find: '^(\w+) \1$'}

split:
  - {from: "modules/*", when: "!fits", drop: for the other package format}
  # Only updates/ comes first in every distribution's search order.
  - {from: "modules/*", to: "/lib/modules/{{kernel}}/updates/gpu-stack/$name", package: main, mode: "0644"}
  - {from: gpu-stack-modules.txt, to: "/usr/share/doc/{{base}}{{variant}}-kmod-{{kernel_id}}/$name", package: main}

packages:
  main:
    name: "{{base}}{{variant}}-kmod-{{kernel_id}}"
    summary: "NVIDIA driver {{branch}}, {{flavour}} modules for {{distribution}}'s kernel {{kernel}}"
    description: >-
      {{#if fits}}Prebuilt, and signed with the repository's module key. It is installed and removed
      with that kernel.{{else}}This one is empty: the modules are in the {{kernel_format}} of this name.{{/if}}
    section: non-free/kernel
    depends:
      - "{{base}}{{variant}}-prebuilt = {{version}}"
      # It takes this package along when dnf or yum drops an old kernel. Under zypper it would bring
      # a kernel that is locked until this package is there.
      - {value: "kernel-uname-r = {{kernel}}", when: fits and format = rpm and !is_suse}
    provides: [{value: "gpu-stack-kmod-{{kernel}}", when: fits}]
    conflicts: [{value: "gpu-stack-kmod-{{kernel}}", when: fits}]
    replaces: [{value: "gpu-stack-kmod-{{kernel}}", when: fits}]
    hooks: [kmod, {value: driver-stage, when: format = rpm}]
    catalog: ["kmod {{version}} {{flavour}} {{package}} {{kernel}} {{module_key}}"]
    facts:
      is_suse: {text: "{{distribution}}", find: '^(sle|opensuse)'}
