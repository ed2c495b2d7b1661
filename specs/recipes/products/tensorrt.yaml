extends: toolkit-library
group: "gpu-stack-{{series}}-tensorrt{{major}}"
facts:
  library: tensorrt
  title: TensorRT
parts:
  libraries: {required: yes}
  headers: {required: yes}
  nvinfer_plugin: {from: lib64/libnvinfer_plugin.so.*}
  nvonnxparser: {from: lib64/libnvonnxparser.so.*}
  trtexec: {from: bin/trtexec}
split:
  # Stubs of the toolkit's libraries would collide with the toolkit's own.
  - {from: "lib64/stubs/**", to: "lib64/stubs/tensorrt/$1", package: dev}
