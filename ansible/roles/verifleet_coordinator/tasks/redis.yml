---
- name: Copy the passwords
  ansible.builtin.copy:
    dest: /etc/verifleet/passwords/{{ item }}
    content: >-
      {{ lookup('ansible.builtin.password', verifleet_coordinator_passwords ~ '/' ~ item,
      chars=['ascii_letters', 'digits'], length=40) }}
    mode: "0600"
  loop: "{{ verifleet_coordinator_logins }}"
  no_log: true

- name: Work out the ACLs
  ansible.builtin.command:
    cmd: /usr/local/bin/verifleet acl --config /etc/verifleet/verifleet.toml --passwords /etc/verifleet/passwords
  register: verifleet_coordinator_acl
  changed_when: false

- name: Install the ACLs
  ansible.builtin.copy:
    dest: /etc/redis/verifleet.acl
    content: "{{ verifleet_coordinator_acl.stdout }}\n"
    group: redis
    mode: "0640"
  when: not ansible_check_mode
  notify: Restart Redis

- name: Install the certificate and its key
  ansible.builtin.copy:
    src: "{{ item.value }}"
    dest: /etc/redis/verifleet.{{ item.key }}
    group: redis
    mode: "0640"
  loop: "{{ {'crt': verifleet_coordinator_tls_certificate, 'key': verifleet_coordinator_tls_key} | dict2items }}"
  when: verifleet_coordinator_tls_certificate | length > 0
  diff: false
  notify: Restart Redis

- name: Write Redis's settings
  ansible.builtin.template:
    src: redis.conf.j2
    dest: /etc/redis/verifleet.conf
    group: redis
    mode: "0640"
  notify: Restart Redis

- name: Have Redis read them
  ansible.builtin.lineinfile:
    path: /etc/redis/redis.conf
    line: include /etc/redis/verifleet.conf
  notify: Restart Redis
