---
dependencies:
  - role: verifleet_install
