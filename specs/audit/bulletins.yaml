# Where NVIDIA's security bulletins are, and how they word things. docs/fleet.md describes the keys.
address: https://codeload.github.com/NVIDIA/product-security/tar.gz/refs/heads/main

# nvJPEG's rows repeat those of the toolkit that carries it. nvJPEG2000 and nvTIFF are add-ons.
left-out:
  name: '(?i)vGPU|Virtual GPU|guest driver|Gaming|^nvJPEG|^nvTIFF'
  platform: '(?i)vGPU|Gaming|^(?!.*Linux).*Windows'

driver:
  title: '(?i)(Display|GPU) Driver'
  name: '(?i)^(NVIDIA )?(GeForce|Quadro|RTX|Studio|Tesla)'
  platform: '^Linux ?\(R(?<branch>\d{3,4})\)$'
  affected: '.*(?<![\d.])(?<version>\d{3,4}(\.\d{1,3}){1,2})'
  fixed: '^(?<version>\d{3,4}(\.\d{1,3}){1,2})$'

toolkit:
  title: '(?i)CUDA Toolkit'
  name: '(?i)^(NVIDIA )?CUDA Toolkit$'
  platform: 'Linux'
  affected: '.*(?<![\d.])(?<version>\d{1,2}\.\d{1,2})'
  fixed: '(?i)^(CUDA Toolkit )?v?(?<version>\d{1,2}\.\d{1,2})(( ?U| Update |\.)(?<update>\d))?$'
