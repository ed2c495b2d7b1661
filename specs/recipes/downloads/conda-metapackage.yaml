skip: it is a conda package with no files of its own
match: [info/index.json]
unless: ["{bin,include,lib,nvvm,share,targets,compute-sanitizer,extras}/**"]
priority: 4
