# A lab's own build, tied to a stack. Relative paths go into that stack's tree.
extends: toolkit-relations
joins: toolkit
group: "gpu-stack-{{series}}-{{name}}"
root: "/usr/local/cuda-{{series}}"
facts:
  name:
    - "{{name}}"
    - {fail: "its recipe needs the fact 'name', such as \"torch7\""}

parts:
  programs: {from: "**/bin/*"}
  libraries: {from: "**/*.so{,.*}"}
  headers: {from: "**/*.{h,hpp,cuh}"}

split:
  - {from: "**", package: main}

packages:
  main:
    name: "gpu-stack-{{series}}-{{name}}"
    summary: "{{name}} for CUDA {{series}}"
    description: "Built elsewhere against CUDA {{series}}, and packaged as it came."
    depends: ["gpu-stack-{{series}}-runtime"]
    scan: ["**"]
    hooks: [room-guard, ldconfig-trigger]
    catalog: ["addon {{series}} {{name}} {{version}}"]
