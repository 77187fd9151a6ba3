---
dependencies:
  - role: verifleet_account
