# The components that are known by their names, so that --cuda can stand in for the JSON.
extends: cuda-archive
match: ["{cuda_*,cccl,libcublas,libcufft,libcufile,libcuobjclient,libcurand,libcusolver,libcusparse,libnpp,libnvfatbin,libnvjitlink,libnvjpeg,libnvptxcompiler,libnvvm,libnvvm_samples,nsight_*}-linux-*-archive/**"]
names: ["libcu*-archive.tar.xz", "libn[pv]*-archive.tar.xz", "cuda_*-archive.tar.xz"]
