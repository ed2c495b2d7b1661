extends: library-package
summary: NCCL
product: nccl
match: ["usr/**"]
label: '^libnccl\d* '
names: ["libnccl{[0-9]_,-[0-9]}*.{deb,rpm}"]
facts:
  # The product's parts require the headers, and --allow-incomplete can overrule those.
  awaits: ""
