# What the libraries that join a toolkit share. From CUDA 11 on, only the major counts.
readers: [library-links]
licence: ["{LICENSE,LICENSE.txt}", "*{SLA,EULA}*.txt", "info/licenses/*", "**/*{SLA,EULA}*.txt"]
facts:
  series_pattern: '(1[1-9](?!\d)|\d+\.\d)'
  by_content: [{probe: built-for-cuda}, {file: info/index.json, find: '"cuda-version >=(1[1-9])'}]
  built_for:
    - agree:
        - {value: "{{by_content}}", called: its content}
        - {label: 'cuda-?{{series_pattern}}'}
        - {folder: '(?i)(?:cudnn-(?=\d+\.\d-linux)|cuda-?){{series_pattern}}'}
        - {name: '(?i)(?:cudnn-(?=\d+\.\d-linux)|cuda-?){{series_pattern}}'}
        - {hint: cuda, called: --cuda}
    - {fail: "neither its content nor its name tells which CUDA it was built for; name that with --cuda X.Y"}
  cuda: "{{built_for}}"
layout:
  - {from: ["info/**", metadata.json, "bin/.*"], drop: conda metadata}
  - {from: "{lib,lib64}/**", to: lib64/$2}
  - {from: "**"}
