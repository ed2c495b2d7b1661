# The service that NVSwitch systems need. It runs only beside a driver of exactly its version.
extends: common
group: "{{base}}-fabricmanager"
waits-for: "{{base}}={{version}}"
facts:
  branch: {text: "{{version}}", find: '^(\d+)'}
  base: "gpu-stack-driver-{{branch}}"

parts:
  libnvfm: {from: "{lib,lib64}/libnvfm.so.*"}
  topologies: {from: share/nvidia/nvswitch/*}

split:
  - {from: "**/*.service", drop: replaced by a unit that suits these packages}
  - {from: "{bin,sbin}/*", to: /usr/bin/$name, package: main}
  - {from: "{lib,lib64}/*", to: "{{libdir}}/$name", package: main}
  - {from: "include/**", to: /usr/include/$1, package: main}
  - {from: "**/fabricmanager*.cfg", to: /etc/nvidia/$name, package: main, config: yes}
  - {from: "share/**", to: /usr/share/$1, package: main}
  - {from: "**", to: "/usr/share/doc/{{base}}-fabricmanager/$path", package: main}

packages:
  main:
    name: "{{base}}-fabricmanager"
    summary: "NVIDIA fabric manager for driver {{branch}}"
    description: Configures the NVSwitch links, without which CUDA cannot start on such a server.
    depends: ["{{base}} = {{version}}"]
    provides: [gpu-stack-driver-fabricmanager]
    conflicts:
      - gpu-stack-driver-fabricmanager
      - nvidia-fabricmanager
      - nvidia-fabric-manager
      - "nvidia-fabricmanager-{{branch}}"
      # These have the library and the headers.
      - nvidia-fabricmanager-dev
      - nvidia-fabricmanager-devel
      - nvidia-fabric-manager-devel
      - "nvidia-fabricmanager-dev-{{branch}}"
    replaces: [gpu-stack-driver-fabricmanager]
    scan: ["**"]
    hooks: [{value: driver-stage, when: format = rpm}, ldconfig]
    triggers: [activate-noawait ldconfig]
    files:
      # Where NVIDIA's manual has it.
      - {to: /usr/share/nvidia/nvswitch/fabricmanager.cfg, link: /etc/nvidia/fabricmanager.cfg}
      - {to: "{{systemd}}/system/nvidia-fabricmanager.service", template: files/driver/nvidia-fabricmanager.service}
      - {to: "{{systemd}}/system/multi-user.target.wants/nvidia-fabricmanager.service", link: ../nvidia-fabricmanager.service}
