# What every package of NVIDIA's software has.
# As in cudnn-6.5-linux-x64-v2-rc2.tgz. "EA" is early access, which a hash's digits must not pass for.
prerelease: '(?i)\d.*?\K(?:(?<![a-z])(?:rc|alpha|beta|preview)\d*(?![a-z])|(?<![a-z\d])ea(?![a-z\d]))'

each-package:
  licence-name: Proprietary
  maintainer: The gpu-stack authors <maintainers@gpu-stack.example>
  section: non-free/libs
  files:
    - {to: "/usr/share/doc/{{package}}/copyright", licence: files/no-licence.txt, when: format = deb}
    - {to: "/usr/share/licenses/{{package}}/LICENSE", licence: files/no-licence.txt, when: format = rpm}
    - {to: "/usr/share/gpu-stack/installed/{{package}}", text: "{{catalog}}\n", when: catalog}
