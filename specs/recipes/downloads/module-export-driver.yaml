# The second thing that an export gives. module-export has checked these facts.
summary: a driver that takes prebuilt modules
product: prebuilt
format: [tar]
match: [gpu-stack-modules.txt]
licence: [LICENSE]
facts:
  version: {file: gpu-stack-modules.txt, find: '(?m)^\s*driver\s*=\s*([\d.]+)'}
  flavour: {file: gpu-stack-modules.txt, find: '(?m)^\s*flavour\s*=\s*(\w+)'}
layout:
  - {from: "**", drop: in the package for that kernel}
