summary: NVIDIA fabric manager
product: fabricmanager
format: [tar, zip, folder]
match: [bin/nv-fabricmanager]
names: ["fabricmanager-*"]
readers: [library-links]
licence: [LICENSE]
priority: 5
facts:
  version:
    - {folder: '(\d{3}\.\d+(?:\.\d+)?)'}
    - {name: '(\d{3}\.\d+(?:\.\d+)?)'}
layout:
  - {from: "sbin/fm_run_package_installer.sh", drop: runfile installer}
  - {from: "**"}
