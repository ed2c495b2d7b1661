# What makes a toolkit whole. Parts are compared only within a series, where NVIDIA drops none.
# A redistributable archive also counts by its name, which its licence's folder has.
extends: toolkit-relations
facts:
  libraries_only: ""

parts:
  # Without these no program can be compiled and run.
  nvcc: {from: [bin/nvcc, share/licenses/cuda_nvcc/*], required: "!libraries_only"}
  cudart: {from: [lib64/libcudart.so.*, share/licenses/cuda_cudart/*], required: yes}
  headers: {from: [include/cuda_runtime*.h, share/licenses/cuda_cudart/*], required: "!libraries_only"}
  # In CUDA 13 these two left nvcc's redistributable archive for archives of their own.
  crt: {from: [include/crt/*, share/licenses/cuda_crt/*], required: component, when: series >= 13}
  nvvm: {from: [nvvm/bin/cicc, share/licenses/libnvvm/*], required: component, when: series >= 13}

  cccl: {from: ["include/{,cccl/}thrust/*", "share/licenses/{cuda_,}cccl/*"]}
  cublas: {from: [lib64/libcublas.so.*, share/licenses/libcublas/*]}
  cufft: {from: [lib64/libcufft.so.*, share/licenses/libcufft/*]}
  cufile: {from: [lib64/libcufile.so.*, share/licenses/libcufile/*]}
  cupti: {from: ["{extras/CUPTI/,}lib64/libcupti.so*", share/licenses/cuda_cupti/*]}
  curand: {from: [lib64/libcurand.so.*, share/licenses/libcurand/*]}
  cusolver: {from: [lib64/libcusolver.so.*, share/licenses/libcusolver/*]}
  cusparse: {from: [lib64/libcusparse.so.*, share/licenses/libcusparse/*]}
  npp: {from: [lib64/libnpp*.so.*, share/licenses/libnpp/*]}
  nvfatbin: {from: [lib64/libnvfatbin.so.*, share/licenses/libnvfatbin/*]}
  nvjitlink: {from: [lib64/libnvJitLink.so.*, share/licenses/libnvjitlink/*]}
  nvjpeg: {from: [lib64/libnvjpeg.so.*, share/licenses/libnvjpeg/*]}
  nvml: {from: [include/nvml.h, share/licenses/cuda_nvml_dev/*]}
  nvptxcompiler: {from: [lib64/libnvptxcompiler*, share/licenses/libnvptxcompiler/*], when: series >= 13}
  nvrtc: {from: [lib64/libnvrtc.so.*, share/licenses/cuda_nvrtc/*]}
  nvtx: {from: [lib64/libnvToolsExt.so.*, include/nvtx3/*, share/licenses/cuda_nvtx/*]}
  opencl: {from: [lib64/libOpenCL.so.*, share/licenses/cuda_opencl/*], when: series >= 12}
  profiler-api: {from: [include/cuda_profiler_api.h, share/licenses/cuda_profiler_api/*], when: series >= 11.8}

  compute-sanitizer: {from: [compute-sanitizer/*, share/licenses/cuda_sanitizer_api/*]}
  cuda-gdb: {from: [bin/cuda-gdb, share/licenses/cuda_gdb/*]}
  cuobjdump: {from: [bin/cuobjdump, share/licenses/cuda_cuobjdump/*]}
  nvdisasm: {from: [bin/nvdisasm, share/licenses/cuda_nvdisasm/*]}
  nvprof: {from: [bin/nvprof, share/licenses/cuda_nvprof/*]}
  nvprune: {from: [bin/nvprune, share/licenses/cuda_nvprune/*]}
  nvvp: {from: [libnvvp/*, share/licenses/cuda_nvvp/*]}
  # Up to 10.2, the runfiles and the packages keep these two in different places.
  nsight-compute: {from: [nsight-compute*/**, share/licenses/nsight_compute/*], when: series >= 11}
  nsight-systems: {from: [nsight-systems*/**, share/licenses/nsight_systems/*], when: series >= 11}

  # Later releases have these in some forms only.
  samples: {from: samples/**, when: series < 11}
  documentation: {from: "doc/{html,pdf}/**", when: series < 11}
