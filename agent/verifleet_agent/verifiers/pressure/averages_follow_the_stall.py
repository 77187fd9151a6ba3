from verifleet_agent.kit import Trial, eventually, verifier
from verifleet_agent.verifiers.pressure._stalls import contend


@verifier(
    claim="Soon after a stall begins, avg10 has risen about five times as far as avg60, and that as far "
    "again beyond avg300",
    needs=["has.cpu.pressure"],
    control="stall in a sibling",
    source="Documentation/accounting/psi.rst",
)
def verify(trial: Trial) -> None:
    leaf, sibling = trial.scratch.tree("leaf", "sibling")
    leaf.stalled("cpu")
    contend(trial, sibling if trial.control else leaf)

    eventually(
        lambda: float((sibling if trial.control else leaf).fields("cpu.pressure", "some")["avg10"]) >= 5, 10
    )
    line = leaf.fields("cpu.pressure", "some")
    short, middle, long = (float(line[key]) for key in ("avg10", "avg60", "avg300"))

    trial.expect_range("avg10", short, "%", least=5, most=65)
    trial.expect_range("avg60", middle, "%", least=round(short / 6.5, 2), most=round(short / 3.5, 2))
    trial.expect_range("avg300", long, "%", least=round(middle / 6.5, 2), most=round(middle / 3.5, 2))
