summary: prebuilt kernel modules
product: kmod
format: [tar]
match: [gpu-stack-modules.txt]
names: ["gpu-stack-modules*"]
readers: [module-export]
licence: [LICENSE]
also: [module-export-driver]
priority: 5
layout:
  - {from: ["modules/*", gpu-stack-modules.txt]}
  - {from: "**", drop: neither a module nor its description}
