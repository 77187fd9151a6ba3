import pytest

from verifleet.lab import kernels, kvm, qemu
from verifleet.lab.watch import Watch


@pytest.mark.lab
def test_the_trial_passes_only_when_a_kernel_really_runs():
    kernel, emulated = kernels.ensure("5.10", Watch()), qemu.Hardware(kvm=False)
    assert kvm.trial(emulated, kernel, 600, Watch())
    assert not kvm.trial(emulated, kernel, 0, Watch())
