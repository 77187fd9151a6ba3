import pytest

from verifleet.lab import kvm, qemu
from verifleet.lab.kernels import resolving
from verifleet.lab.spec import KernelSpec
from verifleet.lab.watch import Watch


@pytest.mark.lab
def test_the_trial_passes_only_when_a_kernel_really_runs():
    kernel, emulated = resolving.ensure(KernelSpec("5.10"), Watch()), qemu.Hardware(kvm=False)
    assert kvm.trial(emulated, kernel, 600, Watch())
    assert not kvm.trial(emulated, kernel, 0, Watch())
