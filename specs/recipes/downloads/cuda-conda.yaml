# conda-forge's cudatoolkit: the libraries, all in one folder, and no compiler.
extends: cuda-tree
summary: CUDA libraries
match: [info/index.json, "lib/libcudart.so*"]
names: ["cudatoolkit-*"]
licence: ["info/licenses/*EULA*", "info/licenses/*"]
facts:
  # Any other package with libcudart, such as cuda-cudart, is one piece of a toolkit.
  libraries_only: {file: info/index.json, find: '"name":\s*"(cudatoolkit)"', value: "yes"}
unwrap:
  - {from: ["info/**", metadata.json, "bin/.*"], drop: conda metadata}
  - {from: "lib/libnvvm.so*", to: nvvm/lib64/$name}
  - {from: "lib/libdevice*.bc", to: nvvm/libdevice/$name}
  - {from: "lib/libcupti*", to: extras/CUPTI/lib64/$name}
  - {from: "lib/**", to: lib64/$1}
  - {from: "**"}
