---
- name: Restart the account's systemd
  ansible.builtin.systemd_service:
    name: user@{{ verifleet_account_made.uid }}.service
    daemon_reload: true
    state: restarted
