extends: toolkit-library
group: "gpu-stack-{{series}}-cudnn{{major}}"
facts:
  library: cudnn
  title: cuDNN
  # cuDNN 2 and 3 take their soname from CUDA's version.
  soname:
    - {value: "libcudnn.so.{{series}}", when: major < 4}
    - "libcudnn.so.{{major}}"
  shared_libraries: {path: '^lib64/(libcudnn\w*)\.so\.\d+$', all: yes}
  numbered_archives: {path: '^lib64/(libcudnn\w*)_v{{major}}\.a$', all: yes}
  numbered_headers: {path: '^include/(cudnn\w*)_v{{major}}\.h$', all: yes}
parts:
  libraries: {required: yes}
  headers: {required: yes}
  static-libraries: {from: lib64/*.a}
  # From 8 on libcudnn only loads the others. The cudnn_jit archive of 9 has few of them.
  cudnn_ops: {from: lib64/libcudnn_ops*.so.*, required: major >= 8}
  cudnn_adv: {from: lib64/libcudnn_adv*.so.*}
  cudnn_cnn: {from: lib64/libcudnn_cnn*.so.*}
  cudnn_engines_precompiled: {from: lib64/libcudnn_engines_precompiled.so.*}
  cudnn_graph: {from: lib64/libcudnn_graph.so.*}
packages:
  dev:
    offer: cudnn
    files:
      # Tells the environment which major is the one to build with.
      - {to: "/usr/lib/gpu-stack/cuda-{{series}}/cudnn", text: "{{soname}}\n"}
      # NVIDIA's debs and rpms leave these names to their scripts.
      - {to: "lib64/{{item}}.so", link: "{{item}}.so.{{major}}", each: shared_libraries}
      - {to: "lib64/{{item}}.a", link: "{{item}}_v{{major}}.a", each: numbered_archives}
      - {to: "include/{{item}}.h", link: "{{item}}_v{{major}}.h", each: numbered_headers}
