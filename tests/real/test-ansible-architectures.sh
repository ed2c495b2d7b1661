#!/bin/bash
# The upgrade playbook's plan for an inventory with two architectures.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"

# judge_plans ARCHITECTURE=RELEASE...: each is a node that was asked for branch 580.
judge_plans() {
	command -v ansible-playbook >/dev/null || skip "needs Ansible"
	jq -n '{all: {hosts: [$ARGS.positional | to_entries[] | (.value | split("=")) as [$architecture, $version] | {
		key: "node\(.key)",
		value: {gpu_stack_plan: {asked: "580", $architecture, $version, has_work: false, is_ahead: false}}
	}] | from_entries}}' --args "$@" >inventory.json
	jq -n --arg tasks "$TOP/specs/ansible/roles/gpu_stack/tasks/upgrade-plan.yml" \
		'[{hosts: "all", connection: "local", gather_facts: false, tasks: [{import_tasks: $tasks}]}]' >play.yml
	LC_ALL=C.UTF-8 ANSIBLE_HOME=$PWD ansible-playbook -i inventory.json play.yml --start-at-task "Refuse a branch*" </dev/null 2>&1 | cat
}

test_a_branch_may_be_another_release_on_each_architecture() {
	expect_status 0 judge_plans x86_64=580.95.05 x86_64=580.95.05 aarch64=580.82.07
	expect_contains "$output" "node2: already has 580.82.07"
}

test_it_is_one_release_within_an_architecture() {
	expect_error judge_plans x86_64=580.95.05 aarch64=580.95.05 aarch64=580.82.07
	expect_contains "$output" "The nodes would take different releases"
}

run_tests "$@"
