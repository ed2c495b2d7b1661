# Any other archive that the JSON of a CUDA release lists. The recipes of the driver and its
# companions come first, and so take theirs.
extends: cuda-archive
match: ["*-linux-*-archive/**"]
when: listed
facts:
  listed: {hint: release}
