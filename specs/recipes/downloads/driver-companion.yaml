# CUDA's JSON lists these, though they go with a driver, so `sync` leaves them out of a toolkit. The
# driver, the fabric manager, NSCQ, IMEX and nvlsm have recipes that come first.
skip: it goes with the driver, and is not part of a toolkit
match: ["{libnvidia_nscq,libnvsdm,nvidia_fs,nvidia-imex,imex,nvlsm,mft*,collectx_bringup,driver_assistant,fabricmanager,nvidia_driver}-{linux-*,source}-*archive/**"]
names: ["{libnvidia_nscq,libnvsdm,nvidia_fs,nvidia-imex,imex,nvlsm,mft*,collectx_bringup,driver_assistant,fabricmanager,nvidia_driver}-*-archive.*"]
priority: 4
