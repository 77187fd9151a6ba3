---
# The inventory must give verifleet_runner_pool, and verifleet_runner_database, which is the coordinator's.
verifleet_runner_user: verifleet-runner
# Without a login, which the role adds.
verifleet_runner_broker: "{{ verifleet_worker_broker | default('redis://127.0.0.1:6379/0') }}"
verifleet_runner_login: "runner-{{ verifleet_runner_pool | urlencode | replace('/', '%2F') }}"
verifleet_runner_password: >-
  {{ lookup('ansible.builtin.password', verifleet_passwords | default(inventory_dir ~ '/secrets/passwords')
  ~ '/' ~ verifleet_runner_login, chars=['ascii_letters', 'digits'], length=40) }}
verifleet_runner_room: 100
# Whether it boots lab guests. That takes Debian on x86-64.
verifleet_runner_lab: false
verifleet_runner_lab_packages:
  - debian-archive-keyring
  - e2fsprogs
  - fakechroot
  - fakeroot
  - kmod
  - mmdebstrap
  - qemu-system-arm
  - qemu-system-x86
  - qemu-utils
