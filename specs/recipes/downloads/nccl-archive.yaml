extends: cuda-library
summary: NCCL
product: nccl
format: [tar, zip, folder]
match: [include/nccl.h, "{lib,lib64}/libnccl.so*"]
names: ["nccl_*", "nccl-linux-*"]
facts:
  version:
    file: include/nccl.h
    find: '#define\s+NCCL_MAJOR\s+(\d+)\s+#define\s+NCCL_MINOR\s+(\d+)\s+#define\s+NCCL_PATCH\s+(\d+)'
    value: $1.$2.$3
