skip: cuDNN's samples are not packaged
match: ["cudnn_samples-*-archive/**"]
names: ["cudnn_samples-*"]
priority: 6
