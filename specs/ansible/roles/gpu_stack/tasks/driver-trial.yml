# Asks what the branch or release gpu_stack_tried, with gpu_stack_flavour, would do to the installed driver.
# It keeps the host from a downgrade or a change to DKMS that nobody named. The answer is in gpu_stack_trial.
- name: Try the driver
  vars:
    gpu_stack_ask: "{{ ['gpu-doctor', 'driver', '--dry-run'] + (['--module', gpu_stack_flavour] if gpu_stack_flavour else []) }}"
  block:
    - name: Ask whether the host can take the driver
      ansible.builtin.command:
        argv: "{{ gpu_stack_ask + ([gpu_stack_tried | string] if gpu_stack_tried else []) }}"
      register: gpu_stack_named_trial
      changed_when: false
      failed_when: false
      check_mode: false

    # A rollback or another channel takes releases away. A refusal names no release, so there the catalog tells.
    - name: Note whether the host is ahead of what it would get
      ansible.builtin.set_fact:
        gpu_stack_is_ahead: >-
          {{ gpu_stack_tried | string in ['', gpu_stack_branch]
          and gpu_stack_next | select('match', gpu_stack_branch ~ '[.]')
          | select('version', gpu_stack_present.version, '<') | list | length > 0
          if gpu_stack_named_trial.rc == 0
          else gpu_stack_tried | string == gpu_stack_branch
          and gpu_stack_host.offered_drivers | select('match', gpu_stack_branch ~ '[.]')
          | select('version', gpu_stack_present.version, '>=') | list | length == 0 }}
      vars:
        gpu_stack_next: "{{ gpu_stack_named_trial.stdout | regex_findall(gpu_stack_move_pattern) }}"

    - name: Ask about the installed release instead
      ansible.builtin.command:
        argv: "{{ gpu_stack_ask + [gpu_stack_present.version] }}"
      register: gpu_stack_kept_trial
      changed_when: false
      failed_when: false
      check_mode: false
      when: gpu_stack_is_ahead | bool

- name: Note the answer
  ansible.builtin.set_fact:
    gpu_stack_trial: "{{ gpu_stack_kept_trial if gpu_stack_is_ahead | bool else gpu_stack_named_trial }}"

# A real move may pass where the dry run fails, since it installs the compiler and headers first.
- name: Refuse a driver that the host cannot take
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }} cannot take the driver:
      {{ gpu_stack_trial.stderr ~ (gpu_stack_stale_note if ansible_check_mode else '') }}
  when: gpu_stack_trial.rc != 0 and (gpu_stack_needs_answer | bool or gpu_stack_keeps_prebuilt | bool)

- name: Refuse to give up prebuilt modules
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }} cannot take driver {{ gpu_stack_trial.stdout | regex_findall(gpu_stack_move_pattern) | first }}:
      it uses prebuilt modules, and the repository lacks that driver's for its kernels. Export them with
      gpu-doctor module --export and publish them, or set gpu_stack_modules to dkms, which installs a
      compiler.{{ gpu_stack_stale_note if ansible_check_mode else '' }}
  when: gpu_stack_keeps_prebuilt | bool and gpu_stack_trial.stdout is search('(?m)^Would move from .* to (?!.*prebuilt)')
