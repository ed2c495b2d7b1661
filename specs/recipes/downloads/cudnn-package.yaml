extends: library-package
summary: cuDNN
product: cudnn
match: ["usr/**"]
label: '^libcudnn\d+(-cuda-\d+)? '
names: ["libcudnn[0-9]{_,-[0-9],-cuda-}*.{deb,rpm}"]
facts:
  # The packages of cuDNN 4 name no CUDA: it was built once, for "7.0 and later".
  by_content: [{value: "7.0", when: version < 5}]
  cuda: [{value: 7.0 7.5, when: version < 5}]
  # The product's parts require the headers, and --allow-incomplete can overrule those.
  awaits: ""
