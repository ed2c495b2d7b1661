summary: CUDA forward compatibility libraries
product: compat
format: [tar, zip]
match: ["cuda_compat-linux-*-archive/**"]
readers: [library-links]
licence: ["*/LICENSE"]
priority: 3
facts:
  version: {path: '^cuda_compat-linux-\w+-([\d.]+)'}
  releases: {hint: releases}
  marked_for: [{path: '^cuda_compat-[^/]*_cuda(\d+\.\d+)-archive/'}]
  cuda:
    - {agree: [{value: "{{marked_for}}", called: its top folder}, {hint: cuda, called: --cuda}], when: marked_for}
    - {text: "{{releases}}", find: '(?:^| )(\d+\.\d+)', all: yes}
    - {hint: cuda}
    - {fail: "it does not say which CUDA release it belongs to; put that release's redistrib JSON beside it, or use --cuda X.Y"}
layout:
  - {from: "*/LICENSE", drop: shipped as the package's licence}
  - {from: "*/{compat/,lib/,}**", to: $3}
