# What the downloads share that have a driver's files, but no .manifest.
summary: NVIDIA driver
product: driver
readers: [driver-files]
facts:
  version: {path: '^(?!.*usr/local/).*/libcuda\.so\.(\d{3}\.\d+(?:\.\d+)?)$'}
  gpus: {probe: supported-gpus}
  further_modules: {path: '(?:^kernel|^kernel-open|/usr/src/.*)/(nvidia-(?:uvm|modeset|drm|peermem))/', all: yes}
  modules: "nvidia {{further_modules}}"
