# What repository.yml would change. In check mode get_url cannot tell whether a file differs.
- name: Look at the host
  ansible.builtin.import_tasks: describe.yml

- name: Refuse cards that gpu-doctor does not know
  ansible.builtin.command: gpu-doctor check --json
  environment:
    GPU_STACK_GPUS: "{{ gpu_stack_cards }}"
  register: gpu_stack_named
  changed_when: false
  failed_when: gpu_stack_named.stdout is search('"GPU_STACK_GPUS:')
  check_mode: false
  when: gpu_stack_cards | length > 0 and gpu_stack_host.report | length > 0

- name: Compare setup.sh with the repository's
  check_mode: false
  block:
    - name: Make a temporary file
      ansible.builtin.tempfile:
      register: gpu_stack_scratch
      changed_when: false

    - name: Fetch setup.sh
      ansible.builtin.get_url:
        url: "{{ gpu_stack_top }}/setup.sh"
        dest: "{{ gpu_stack_scratch.path }}"
        force: true
        mode: "0600"
      register: gpu_stack_fetched
      changed_when: gpu_stack_fetched.checksum_src | default('') != gpu_stack_host.setup_checksum

  always:
    - name: Delete the temporary file
      ansible.builtin.file:
        path: "{{ gpu_stack_scratch.path }}"
        state: absent
      when: gpu_stack_scratch.path is defined
      changed_when: false

- name: Run setup.sh
  ansible.builtin.debug:
    msg: >-
      {{ 'The host would be set up for ' ~ gpu_stack_base ~ '. Until then, it cannot say whether the rest fits it.'
      if gpu_stack_differs | bool else 'The host already uses ' ~ gpu_stack_base ~ '.' ~ gpu_stack_stale_note }}
  register: gpu_stack_source_check
  changed_when: gpu_stack_differs | bool
  vars:
    gpu_stack_base: >-
      {{ gpu_stack_top ~ ('/snapshots/' ~ gpu_stack_snapshot if gpu_stack_snapshot
      else '/testing' if gpu_stack_channel == 'testing' else '') }}
    gpu_stack_differs: >-
      {{ gpu_stack_host.source | urldecode != gpu_stack_base | urldecode
      or gpu_stack_modules not in ['', gpu_stack_host.modules]
      or gpu_stack_cards not in ['', gpu_stack_host.gpus]
      or not gpu_stack_host.packages is superset(['gpu-doctor', 'gpu-stack-catalog', 'gpu-stack-release']) }}

- name: Renew the list of drivers
  ansible.builtin.include_tasks: refresh.yml
  when: gpu_stack_refresh | bool and gpu_stack_can_ask | bool
