# Finds each node's release and whether it can take it, before any node is drained.
- name: Refuse to upgrade without a driver's name
  ansible.builtin.assert:
    that: gpu_stack_driver | string is match('[0-9]+(\\.[0-9]+)*$')
    fail_msg: Set gpu_stack_driver to a branch or a release, such as 580 or 580.95.05.
    quiet: true

# This comes first, since one node that fails below ends the play for all.
- name: Collect the report
  ansible.builtin.include_tasks: report.yml
  when: gpu_stack_reports | length > 0 and not ansible_check_mode

- name: Look at the host
  ansible.builtin.import_tasks: describe.yml

- name: End a move that an earlier run left unfinished
  when: gpu_stack_host.unfinished_upgrade | length > 0 and not ansible_check_mode
  block:
    # A driver that stays damaged is for the move to repair.
    - name: Finish or undo the move
      ansible.builtin.command: gpu-doctor driver --recover
      register: gpu_stack_recovery
      changed_when: gpu_stack_recovery.stdout is search(gpu_stack_change_pattern)
      failed_when: false

    - name: Look at the host again
      ansible.builtin.include_tasks: describe.yml

- name: Plan the node's upgrade
  when: gpu_stack_has_driver | bool
  environment: "{{ gpu_stack_environment }}"
  vars:
    gpu_stack_flavour: "{{ gpu_stack_driver_module or gpu_stack_present.module }}"
  block:
    - name: Renew the list of drivers
      ansible.builtin.include_tasks: refresh.yml
      when: (not ansible_check_mode or gpu_stack_refresh | bool) and gpu_stack_driver | string != gpu_stack_present.version

    - name: Ask whether the node can take the driver
      ansible.builtin.include_tasks: driver-trial.yml
      vars:
        gpu_stack_needs_answer: true
        # Given a branch, gpu-doctor passes over a release without prebuilt modules, and the node would seem up to date.
        gpu_stack_tried: >-
          {{ gpu_stack_later | last if gpu_stack_later and gpu_stack_host.report.prebuilt.in_use | default(false)
          else gpu_stack_driver }}
        gpu_stack_later: >-
          {{ gpu_stack_host.offered_drivers | select('match', gpu_stack_driver ~ '[.]')
          | select('version', gpu_stack_present.version, '>') | list }}

    - name: Note the plan
      ansible.builtin.set_fact:
        gpu_stack_plan:
          asked: "{{ gpu_stack_driver | string }}"
          architecture: "{{ gpu_stack_host.report.host.architecture | default('') }}"
          version: "{{ gpu_stack_moves_to | first | default(gpu_stack_present.version) }}"
          module: "{{ gpu_stack_flavour }}"
          earlier: "{{ gpu_stack_noted.earlier if gpu_stack_is_resumed | bool else gpu_stack_now }}"
          is_ahead: "{{ gpu_stack_is_ahead | bool }}"
          was_unfinished: "{{ gpu_stack_noted | length > 0 }}"
          has_work: >-
            {{ gpu_stack_trial.stdout is search(gpu_stack_change_pattern) or gpu_stack_noted | length > 0
            or gpu_stack_host.report.reboot_needed or gpu_stack_present.loaded != gpu_stack_present.version }}
      vars:
        gpu_stack_moves_to: "{{ gpu_stack_trial.stdout | regex_findall(gpu_stack_move_pattern) }}"
        gpu_stack_noted: "{{ gpu_stack_host.unfinished_upgrade }}"
        # The note says nothing of a driver that someone has put there since.
        gpu_stack_is_resumed: "{{ gpu_stack_noted.version | default('') == gpu_stack_present.version }}"
        gpu_stack_now:
          version: "{{ gpu_stack_present.version }}"
          module: "{{ gpu_stack_present.module }}"
          follow: "{{ gpu_stack_host.choice.follow }}"

    # What a cut-off move did to the modules is for the next move to repair.
    - name: Refuse a node that would boot without its driver
      ansible.builtin.include_tasks: refuse-boot-faults.yml
      when: gpu_stack_plan.has_work | bool
      vars:
        gpu_stack_excused: "{{ ['next-kernel-module', 'module-index-stale'] if gpu_stack_plan.was_unfinished | bool else [] }}"

    - name: Ask whether Slurm knows the node
      ansible.builtin.include_tasks: slurm-show.yml
      when: gpu_stack_plan.has_work | bool and gpu_stack_uses_slurm | bool

- name: Refuse a branch that is not one release on all nodes of an architecture
  ansible.builtin.assert:  # noqa: run-once[task]
    that:
      - gpu_stack_plans | length > 0
      - gpu_stack_pairs | length == gpu_stack_pairs | map('first') | unique | list | length
    fail_msg: >-
      {{ 'The nodes would take different releases: ' ~ gpu_stack_pairs | map('last') | join(', ')
      ~ '. Name one in gpu_stack_driver.' ~ (gpu_stack_stale_note if ansible_check_mode else '') if gpu_stack_plans
      else 'No host has a driver from gpu-stack. site.yml installs one.' }}
    quiet: true
  run_once: true
  vars:
    gpu_stack_plans: >-
      {{ ansible_play_hosts | map('extract', hostvars) | selectattr('gpu_stack_plan', 'defined')
      | map(attribute='gpu_stack_plan') | list }}
    gpu_stack_takers: "{{ gpu_stack_plans | rejectattr('is_ahead') | list }}"
    gpu_stack_pairs: >-
      {{ gpu_stack_takers | map(attribute='asked') | zip(gpu_stack_takers | map(attribute='architecture'))
      | map('join', ' on ') | zip(gpu_stack_takers | map(attribute='version'))
      | map('list') | unique | list }}

- name: Show the plan
  ansible.builtin.debug:
    msg: >-
      {{ inventory_hostname }}:
      {{ 'has no driver from gpu-stack, and is left out' if gpu_stack_plan is not defined
      else ('goes from ' ~ gpu_stack_plan.earlier.version ~ ' to ' ~ gpu_stack_plan.version
      if gpu_stack_plan.has_work | bool else gpu_stack_ahead_note if gpu_stack_plan.is_ahead
      else 'already has ' ~ gpu_stack_plan.version) ~ (gpu_stack_stale_note if ansible_check_mode else '') }}
  changed_when: ansible_check_mode and gpu_stack_plan.has_work | default(false) | bool

# One at a time, or the batches would follow the order in which the nodes answer.
- name: List the node for the upgrade
  throttle: 1
  ansible.builtin.group_by:
    key: >-
      gpu_stack_{{ 'to_upgrade' if gpu_stack_plan.has_work | default(false) | bool and not ansible_check_mode
      else 'to_leave' }}
  changed_when: false
