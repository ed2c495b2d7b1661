# The parts of one CUDA series. No file is shared with another series, and none needs a driver.
extends: toolkit-parts
group: "{{base}}-cuda"
version: "{{version}}{{#if patch}}.{{patch}}{{/if}}"
root: "/usr/local/cuda-{{series}}"
facts:
  series: {text: "{{version}}", find: '^(\d+\.\d+)'}
  base: "gpu-stack-{{series}}"
  home: "/usr/local/cuda-{{series}}"
  support: "/usr/lib/gpu-stack/cuda-{{series}}"
  # 10 * major + minor, as in NVIDIA's packages. The minor counts up to 9, so 12.10 stays below 13.0.
  priority:
    - {text: "{{series}}", find: '^(\d+)\.(\d)$', value: "$1$2"}
    - {text: "{{series}}", find: '^(\d+)\.', value: "$19"}
  gcc_max:
    - {table: compat/cuda.tsv, where: {version: "{{version}}"}, column: gcc_max}
    - {table: compat/cuda.tsv, where: {series: "{{series}}"}, column: gcc_max}
    - {file: "include/**/host_config.h", find: '#if __GNUC__ > (\d+)'}
    - ""
  libraries: {path: '^lib64/(?:stubs/)?lib(?!OpenCL)([A-Za-z0-9_-]+)\.so$', all: yes}
  profilers: {path: '^lib(nvvp|nsight)/\1$', all: yes}
  has_lib: {exists: "lib/**"}
  has_targets: {exists: "targets/{{cuda_target}}/**"}

split:
  # The distribution's loader serves every vendor, so this one is kept off the loader path.
  - {from: "lib64/libOpenCL.so*", to: lib64/opencl/$name, package: dev}
  - {from: "lib64/*.so.*", package: runtime}
  - {from: ["nvvm/{lib64,libdevice}/**", "extras/CUPTI/lib64/*.so*"], package: runtime}
  - {from: ["version.{txt,json}", "{EULA.txt,LICENSE,README}"], package: runtime}
  - {from: "lib/**", elf: 32, drop: 32-bit libraries}
  - from: ["samples/**", "extras/demo_suite/**", "bin/cuda-install-samples*", "nvvm/libnvvm-samples/**"]
    package: samples
  - {from: ["{doc,man}/**", "share/{doc,man}/**", "CUDA_Toolkit_Release_Notes.txt", DOCS], package: docs}
  - from:
      - "{jre,libnsight,libnvvp,nsight*,computeprof,cudaprof}/**"
      - "bin/{nvvp,computeprof,nsight*,nsys*,ncu*,nv-nsight*}"
    package: tools
  - {from: "**", package: dev}

each-package:
  hooks: [toolkit-guard]
  files:
    # In every part, since dpkg unpacks them in any order and gpu-doctor must know the tree as ours.
    - {to: "/usr/share/gpu-stack/installed/{{package}}", text: "stack {{series}} {{package_version}}\n", when: "!catalog"}

packages:
  runtime:
    name: "{{base}}-runtime"
    summary: "CUDA {{series}} libraries"
    description: >-
      What programs built with CUDA {{series}} need in order to run, in {{home}}. The driver is
      separate.
    keep-empty: yes
    depends: [{value: /usr/sbin/update-alternatives, when: format = rpm}]
    scan: ["{{home}}/{lib64,nvvm/lib64}/*"]
    hooks: [toolkit]
    catalog: ["stack {{series}} {{package_version}}"]
    files:
      - {to: "{{support}}/register", template: files/toolkit/register.sh}
      - {to: "{{support}}/environment", template: files/toolkit/environment.sh}
      - {to: "{{support}}/bin/nvcc", template: files/toolkit/nvcc.sh, when: series < 11.5}
      - {to: "{{support}}/ld.so.conf", template: files/toolkit/ld.so.conf}
      - {to: "{{support}}/profile.sh", template: files/toolkit/profile.sh}
      - {to: "{{support}}/profile.csh", template: files/toolkit/profile.csh}
      - {to: "/usr/share/gpu-stack/modulefiles/gpu-stack/{{series}}", template: files/toolkit/modulefile}
      - {to: "{{support}}/modulerc", template: files/toolkit/modulerc}
      # Links, because a configuration file would stay in force after the package is removed.
      - {to: "/etc/ld.so.conf.d/{{base}}.conf", link: "{{support}}/ld.so.conf"}
      - {to: "/etc/profile.d/{{base}}.sh", link: "{{support}}/profile.sh"}
      - {to: "/etc/profile.d/{{base}}.csh", link: "{{support}}/profile.csh"}
      - {to: "/etc/csh/login.d/{{base}}.csh", link: "{{support}}/profile.csh", when: format = deb}
      - to: "{{item}}/gpu-stack/{{series}}"
        link: "/usr/share/gpu-stack/modulefiles/gpu-stack/{{series}}"
        each: module_folders
      # nvcc and CMake look here, and add-ons need the real folders.
      - {to: "{{home}}/lib64", folder: yes, when: series >= 10.1}
      - {to: "{{home}}/targets/{{cuda_target}}/lib", link: ../../lib64, when: "series >= 10.1 and !has_targets"}
      - {to: "{{home}}/lib", link: lib64, when: "series < 2.3 and !has_lib"}
    facts:
      module_folders:
        - {value: /etc/lmod/modules /etc/environment-modules/modules, when: format = deb}
        # EL's, then those of SUSE's Environment Modules and Lmod.
        - /etc/modulefiles /usr/share/modules /usr/share/lmod/modulefiles

  dev:
    name: "{{base}}-dev"
    summary: "CUDA {{series}} compiler and headers"
    description: nvcc, headers, static libraries, link-time stubs and the command-line tools.
    section: non-free/devel
    keep-empty: yes
    depends:
      - "{{base}}-runtime = this"
      - {value: g++, when: format = deb}
      - {value: gcc-c++, when: format = rpm}
    # It puts another nvcc on the PATH and other CUDA headers in /usr/include.
    conflicts: [{value: nvidia-cuda-toolkit, when: format = deb}]
    scan: ["{{home}}/bin/{nvcc,ptxas,nvlink,cudafe++}", "{{home}}/nvvm/bin/*", "{{home}}/lib64/opencl/*"]
    files:
      - {to: "{{home}}/pkgconfig/{{item}}-{{series}}.pc", template: files/toolkit/library.pc, each: libraries}
      - {to: "/usr/share/pkgconfig/{{item}}-{{series}}.pc", link: "{{home}}/pkgconfig/{{item}}-{{series}}.pc", each: libraries}
      - {to: "{{home}}/targets/{{cuda_target}}/include", link: ../../include, when: "series >= 10.1 and !has_targets"}

  tools:
    name: "{{base}}-tools"
    summary: "CUDA {{series}} graphical profilers"
    description: Nsight and the Visual Profiler, with the libraries that they bundle.
    section: non-free/devel
    depends: ["{{base}}-dev = this"]
    files:
      - {to: "{{home}}/bin/{{item}}", template: files/toolkit/profiler.sh, each: profilers}

  samples:
    name: "{{base}}-samples"
    summary: "CUDA {{series}} samples"
    description: >-
      NVIDIA's sample programs, and the OpenGL and X packages that they need to build.
      "gpu-doctor new --samples DIR" makes a writable copy.
    section: non-free/devel
    depends: ["{{base}}-dev = this", {value: "{{item}}", each: needs}]
    facts:
      needs:
        - {value: build-essential freeglut3-dev libx11-dev libxi-dev libxmu-dev libglu1-mesa-dev, when: format = deb}
        - make freeglut-devel pkgconfig(x11) pkgconfig(xi) pkgconfig(xmu) pkgconfig(glu)

  docs:
    name: "{{base}}-docs"
    summary: "CUDA {{series}} documentation"
    description: "NVIDIA's guides and manual pages, in {{home}}."
    section: non-free/doc
    depends: ["{{base}}-runtime = this"]
