---
dependencies:
  - role: verifleet_account
  - role: verifleet_install
