---
verifleet_ssh_host_dialled_by: >-
  {{ verifleet_ssh_host_coordinators if verifleet_pool is undefined
  else groups.verifleet_runners | default([]) | map('extract', hostvars)
  | selectattr('verifleet_runner_pool', 'eq', verifleet_pool) | map(attribute='inventory_hostname') | list }}
verifleet_ssh_host_their_folder: /etc/verifleet/{{ 'ssh' if verifleet_pool is undefined else 'runner-ssh' }}
