---
- name: Create the account
  ansible.builtin.user:
    name: "{{ verifleet_account_name }}"
    shell: /bin/sh
    # No password matches this. Unlike a locked one, it lets sshd accept a key without PAM.
    password: "*"
    update_password: on_create
  register: verifleet_account_made
