---
- name: Install what a user's systemd needs
  ansible.builtin.package:
    name: "{{ verifleet_ssh_host_packages }}"
  when: verifleet_ssh_host_packages | length > 0

- name: Read the keys of the machines that dial it
  ansible.builtin.slurp:
    src: "{{ verifleet_ssh_host_their_folder }}/identity.pub"
  delegate_to: "{{ item }}"
  loop: "{{ verifleet_ssh_host_dialled_by }}"
  register: verifleet_ssh_host_read

- name: Create the account's SSH folder
  ansible.builtin.file:
    path: "{{ verifleet_account_made.home }}/.ssh"
    state: directory
    owner: "{{ verifleet_account_name }}"
    mode: "0700"

- name: Authorize the keys
  ansible.builtin.lineinfile:
    path: "{{ verifleet_account_made.home }}/.ssh/authorized_keys"
    line: "restrict {{ item | trim }}"
    create: true
    owner: "{{ verifleet_account_name }}"
    mode: "0600"
  loop: "{{ verifleet_ssh_host_keys + verifleet_ssh_host_read.results | map(attribute='content') | map('b64decode') | list }}"

- name: Tell those machines this host's key
  ansible.builtin.known_hosts:
    path: "{{ verifleet_ssh_host_their_folder }}/known_hosts"
    name: "{{ known_as }}"
    key: "{{ known_as }} ssh-ed25519 {{ ansible_facts.ssh_host_key_ed25519_public }}"
  vars:
    # Through hostvars, because in a delegated task the bare names describe the other machine.
    dialled: "{{ hostvars[inventory_hostname].ansible_host | default(inventory_hostname) }}"
    dialled_port: "{{ hostvars[inventory_hostname].ansible_port | default(22) }}"
    known_as: "{{ dialled if dialled_port | int == 22 else '[%s]:%s' | format(dialled, dialled_port) }}"
  delegate_to: "{{ item }}"
  loop: "{{ verifleet_ssh_host_dialled_by }}"
  throttle: 1

- name: Create the folder for the account's delegation
  ansible.builtin.file:
    path: /etc/systemd/system/user@{{ verifleet_account_made.uid }}.service.d
    state: directory
    mode: "0755"

- name: Delegate controllers to the account
  ansible.builtin.copy:
    dest: /etc/systemd/system/user@{{ verifleet_account_made.uid }}.service.d/verifleet.conf
    content: |
      [Service]
      Delegate={{ verifleet_ssh_host_controllers | join(' ') }}
    mode: "0644"
  notify: Restart the account's systemd

- name: Keep the account's systemd running between logins
  ansible.builtin.command:
    argv: [loginctl, enable-linger, "{{ verifleet_account_name }}"]
    creates: /var/lib/systemd/linger/{{ verifleet_account_name }}

- name: Add swap
  ansible.builtin.include_tasks: swap.yml
  when: verifleet_ssh_host_swap_mib | int > 0
