# A library that lives inside a toolkit's tree. Its majors install together; their headers cannot.
# A recipe that extends this one gives the facts `library` and `title`, and the `group`.
extends: toolkit-relations
joins: toolkit
root: "/usr/local/cuda-{{series}}"
facts:
  major: {text: "{{version}}", find: '^(\d+)'}

parts:
  libraries: {from: lib64/*.so.*}
  headers: {from: include/**}

split:
  - {from: "lib64/*.so.*", package: runtime}
  - {from: "{include,lib64,bin}/**", package: dev}
  - {from: "**", to: "share/{{library}}{{major}}/$path", package: dev}

each-package:
  hooks: [room-guard]

packages:
  runtime:
    name: "gpu-stack-{{series}}-{{library}}{{major}}"
    summary: "{{title}} {{major}} for CUDA {{series}}"
    description: "The shared libraries, in /usr/local/cuda-{{series}}/lib64."
    depends: ["gpu-stack-{{series}}-runtime"]
    scan: ["**"]
    hooks: [ldconfig-trigger]
    catalog: ["addon {{series}} {{library}} {{version}}"]

  dev:
    name: "gpu-stack-{{series}}-{{library}}{{major}}-dev"
    summary: "{{title}} {{major}} for CUDA {{series}}, headers"
    description: Headers, static libraries and the names that the linker looks for.
    section: non-free/libdevel
    keep-empty: yes
    depends: ["gpu-stack-{{series}}-{{library}}{{major}} = this"]
    provides: ["gpu-stack-{{series}}-{{library}}-dev = this"]
    conflicts: ["gpu-stack-{{series}}-{{library}}-dev"]
    replaces: ["gpu-stack-{{series}}-{{library}}-dev"]
