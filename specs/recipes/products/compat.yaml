# A later driver's libcuda, for data-centre cards whose own driver is too old for the toolkit. On the
# loader's path it would break CUDA on every other host, so it has no entry in ld.so.conf.d.
extends: toolkit-relations
joins: toolkit
group: "gpu-stack-{{series}}-compat"
root: "/usr/local/cuda-{{series}}/compat"

parts:
  libcuda: {from: "**/libcuda.so.*", required: yes}

split:
  - {from: "**", package: main}

packages:
  main:
    name: "gpu-stack-{{series}}-compat"
    summary: "Forward compatibility libraries for CUDA {{series}}"
    description: >-
      Lets a data-centre card run CUDA {{series}} on an older driver. A program uses them only with
      /usr/local/cuda-{{series}}/compat on LD_LIBRARY_PATH.
    depends: ["gpu-stack-{{series}}-runtime"]
    conflicts: ["cuda-compat-{{nvidia_suffix}}"]
    hooks: [room-guard]
    catalog: ["addon {{series}} compat {{version}}"]
