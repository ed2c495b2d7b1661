# A library that has no recipe of its own.
extends: toolkit-library
group: "gpu-stack-{{series}}-{{library}}{{major}}"
facts:
  library: "{{name}}"
  title: "{{name}}"
  major: "{{abi}}"
  cuda_major: {text: "{{series}}", find: '^\d+'}
  build_folder:
    - {value: "{{series}}", when: has_own_build}
    - "{{cuda_major}}"
  has_own_build: {exists: "lib64/{{series}}/**"}
parts:
  libraries: {from: lib64/**/*.so.*, by-soname: yes}
split:
  - {from: "lib64/{{build_folder}}/*.so.*", to: lib64/$name, package: runtime}
  - {from: "lib64/{{build_folder}}/**", to: lib64/$1, package: dev}
  - {from: "lib64/1[0-9]{,.*}/**", drop: the build for another CUDA}
