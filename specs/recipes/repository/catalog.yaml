extends: repository-package
group: gpu-stack-catalog
facts:
  # gpu-stack fills this in.
  provenance: ""

split:
  - {from: catalog, to: /usr/share/gpu-stack/catalog, package: catalog}
  - {from: "*.der", to: /usr/share/gpu-stack/$name, package: catalog}

packages:
  catalog:
    name: gpu-stack-catalog
    summary: what a gpu-stack repository offers
    description: >-
      The drivers and stacks from which gpu-doctor chooses, and the compatibility tables by which it
      judges them.
    # Under dpkg, gpu-doctor's trigger does this.
    hooks: [{value: catalog, when: format = rpm}]
    files:
      - {to: /usr/share/gpu-stack/tables/$name, copy: "compat/*.tsv"}
      - {to: /usr/share/gpu-stack/provenance.json, text: "{{provenance}}\n"}
