from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.devices._access import access, mknod, read_and_write
from verifleet_agent.verifiers.devices._programs import attach_to

MKNOD, READ, WRITE = 1, 2, 4


@verifier(
    claim="A BPF device program is asked about mknod, reading and writing, and can refuse each alone",
    needs=["core.hierarchy=v2", "root"],
    control="refuse nothing",
    source="Documentation/admin-guide/cgroup-v2.rst, Device controller",
)
def verify(trial: Trial) -> None:
    for name, refused, due in (
        ("no_mknod", MKNOD, "EPERM ok ok ok"),
        ("no_reading", READ, "ok EPERM ok EPERM"),
        ("no_writing", WRITE, "ok ok EPERM ok"),
    ):
        cgroup = trial.scratch.child(name)
        worker = trial.spawn(cgroup)
        steps = (
            (0x61, 0x12, 0, 0),  # r2 = the kind of access, above 16 bits for the kind of device
            (0x57, 0x02, 0, 0 if trial.control else refused << 16),  # r2 &= those that are refused
            (0xB7, 0x00, 0, 1),  # r0 = 1
            (0x15, 0x02, 1, 0),  # if r2 == 0, skip a step
            (0xB7, 0x00, 0, 0),  # r0 = 0
            (0x95, 0x00, 0, 0),  # return r0
        )
        attach_to(cgroup, steps)
        trial.expect_equal(name, f"{mknod(worker)} {access(worker)}", due)
        trial.expect_equal(f"{name}_both_ways", read_and_write(worker), "ok" if refused == MKNOD else "EPERM")
