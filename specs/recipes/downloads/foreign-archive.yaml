# One that has only headers would pass the test of its programs' architecture.
skip: it is for another architecture or system; only x86_64 Linux is supported
match: ["*-{linux-sbsa,linux-aarch64,linux-ppc64le,windows-*}-*-archive/**"]
priority: 7
