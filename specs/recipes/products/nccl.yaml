extends: toolkit-library
group: "gpu-stack-{{series}}-nccl{{major}}"
facts:
  library: nccl
  title: NCCL
parts:
  libraries: {required: yes}
  headers: {required: yes}
  static-libraries: {from: lib64/*.a}
split:
  - {from: "**/nccl.pc", drop: names the folder that NVIDIA built in}
packages:
  dev:
    facts: {pc: nccl}
    files:
      - {to: "/usr/share/pkgconfig/nccl-{{series}}.pc", template: files/toolkit/library.pc, each: pc}
