
# Nothing may wake up in the middle of a measurement, as timers would when the clock is set.
rm -rf /etc/systemd/system/timers.target.wants

# Containers see the guest's packages, so they need its settings and alternatives too.
rm -rf /srv/container/etc
cp -a /etc /srv/container/
