# cuBLAS has releases of its own between the toolkit's. 13.1.1 goes over a toolkit that has 13.1.0.
summary: Patch release of cuBLAS
product: toolkit
role: overlay
format: tar
match: ["libcublas-linux-*_cuda*-archive/**"]
readers: [library-links]
licence: ["*/LICENSE"]
priority: 3
facts:
  version: {path: '^libcublas-linux-\w+-([\d.]+)_cuda'}
  updates: cublas
  built_for: {agree: [{path: '_cuda(\d+)[\d.]*-archive/', called: its top folder}, {hint: cuda, called: --cuda}]}
  applies_to: {hint: cuda}
  # With the minor, since --cuda can lay 13.2.0 over 13.1.3.
  patch: {text: "{{version}}", find: '^\d+\.(\d+\.\d+)'}
  order: "{{version}}"
layout:
  - {from: "*/LICENSE", to: share/licenses/libcublas/LICENSE}
  - {from: "*/{pkgconfig,pkg-config,lib/pkgconfig}/**", drop: names the folder that it was installed in}
  - {from: "*/{lib,lib64}/**", to: lib64/$3}
  - {from: "*/**", to: $2}
