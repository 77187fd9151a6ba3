---
# Without a login, which the role adds.
verifleet_worker_broker: redis://127.0.0.1:6379/0
verifleet_worker_login: "host-{{ inventory_hostname | urlencode | replace('/', '%2F') }}"
verifleet_worker_password: >-
  {{ lookup('ansible.builtin.password', verifleet_passwords | default(inventory_dir ~ '/secrets/passwords')
  ~ '/' ~ verifleet_worker_login, chars=['ascii_letters', 'digits'], length=40) }}
