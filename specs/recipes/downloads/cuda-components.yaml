# The runfiles of 11.0 and later.
extends: cuda-tree
summary: CUDA toolkit
match: ["manifests/cuda_*.xml", "builds/cuda_cudart/**"]
format: [makeself, tar]
readers: [cuda-manifest]
priority: 2
facts:
  by_release:
    - {table: compat/cuda.tsv, where: {series: "{{manifest_series}}", bundled_driver: "{{bundled_driver}}"}, column: version}
    - {name: '(?i)cuda_(\d+\.\d+\.\d+)'}
unwrap:
  - {tag: kernelobjects, drop: "the nvidia-fs kernel module, which is no part of the toolkit"}
  - {tag: cuda_samples, from: "samples/**"}
  - {tag: cuda_samples, to: samples/$path}
  - {from: "**"}
