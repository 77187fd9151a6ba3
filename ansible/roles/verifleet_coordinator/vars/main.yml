---
verifleet_coordinator_passwords: "{{ verifleet_passwords | default(inventory_dir ~ '/secrets/passwords') }}"
verifleet_coordinator_logins: >-
  {{ ['coordinator'] + verifleet_coordinator_workers | map('urlencode') | map('replace', '/', '%2F')
  | map('regex_replace', '^', 'host-') | list
  + groups.verifleet_runners | default([]) | map('extract', hostvars, 'verifleet_runner_pool') | unique
  | map('urlencode') | map('replace', '/', '%2F') | map('regex_replace', '^', 'runner-') | list }}
verifleet_coordinator_host_keys:
  [scratch, cgroup_parent, disposable, via, python, state_dir, connect_timeout, promises, pool]
