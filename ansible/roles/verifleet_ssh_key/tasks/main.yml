---
- name: Create the key's folder
  ansible.builtin.file:
    path: "{{ verifleet_ssh_key_folder }}"
    state: directory
    owner: "{{ verifleet_ssh_key_owner }}"
    mode: "0700"

- name: Make the key
  ansible.builtin.shell:
    cmd: |
      set -e
      ssh-keygen -q -t ed25519 -N '' -C verifleet -f identity
      touch known_hosts
      chown {{ verifleet_ssh_key_owner | quote }} identity identity.pub known_hosts
    chdir: "{{ verifleet_ssh_key_folder }}"
    creates: identity
