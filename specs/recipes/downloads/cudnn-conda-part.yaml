# From 9.10 on, conda-forge's cuDNN is libcudnn and libcudnn-dev.
extends: cuda-library
summary: Part of cuDNN
product: cudnn
role: part
match: [info/index.json]
when: component
names: ["libcudnn-*.conda"]
priority: 3
facts:
  component: {file: info/index.json, find: '"name":\s*"(libcudnn(?:-dev|-static)?)"'}
  version: {file: info/index.json, find: '"version":\s*"(\d+\.\d+\.\d+)'}
