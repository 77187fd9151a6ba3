---
verifleet_account_name: "{{ verifleet_user | default('verifleet') }}"
