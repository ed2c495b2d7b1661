# One component of a toolkit. The JSON beside it says which release it belongs to.
extends: cuda-tree
summary: Part of CUDA toolkit
role: part
format: tar
licence: ["*/LICENSE"]
priority: 2
facts:
  version:
    - {hint: release}
    - {hint: cuda}
    - {fail: "a component does not say which CUDA release it belongs to; put that release's redistrib JSON beside it, or use --cuda X.Y"}
  versions: {hint: releases}
  component: {path: '^([\w-]+?)-linux-'}
  cublas: {path: '^libcublas-linux-\w+-([\d.]+)-archive/'}
unwrap:
  # Each component has one, and they may differ.
  - {from: "*/LICENSE", to: "share/licenses/{{component}}/LICENSE"}
  - from: "*/{README,CHANGELOG,NOTICE,RELEASE}*"
    to: "share/doc/{{component}}/$name"
    when: component != cuda_documentation
  - {from: "nsight_{compute,systems}-*/**", to: nsight-$1/$3}
  - {from: "libnvvm_samples-*/{,nvvm/libnvvm-samples/}**", to: nvvm/libnvvm-samples/$3}
  - {from: "*/{lib,lib64}/pkgconfig/**", to: pkgconfig/$3}
  - {from: "*/{lib,lib64}/**", to: lib64/$3}
  - {from: "*/**", to: $2}
