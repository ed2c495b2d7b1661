extends: driver-without-manifest
format: [tar, zip, folder]
match: ["lib/libcuda.so.*", "kernel{,-open}/{Makefile,conftest.sh}"]
names: ["nvidia_driver-*"]
licence: [LICENSE]
priority: 5
