"""Getting the evidence that open requirements lack."""

from collections.abc import Mapping, Sequence

from verifleet.blobs.artifacts import Given
from verifleet.catalogue.verifier import Verifier
from verifleet.config import Config
from verifleet.errors import UsageError
from verifleet.hosts.host import Host, find_host
from verifleet.hosts.selection import Target
from verifleet.policy.waivers import Waiver, to_probe
from verifleet.results.evidence import Match
from verifleet.results.progress import Display, unwatched
from verifleet.results.records import RunKind
from verifleet.runs import dispatch, probing, resume
from verifleet.runs.dispatch import Cells
from verifleet.signoff.decision import Decision, Finding
from verifleet.signoff.gathering import Gate
from verifleet.store import Store
from verifleet_agent.contract.conditions import facts_in


def supply(
    store: Store,
    config: Config,
    gate: Gate,
    display: Display = unwatched,
    artifacts: Sequence[Given] = (),
) -> bool:
    """Collects unanswered attempts, then runs what is still missing. False if no host could supply that."""
    for given in artifacts:  # first, since an unanswered run may have yet to send them
        store.blobs.add(given.source)
    decision = gate.decide(store)
    if decision.basis.lacks_an_artifact:
        raise UsageError("The policy requires an artifact, so no run would count", "Add --artifact PATH.")
    if runs := {run for finding in decision.findings for run in finding.unanswered_runs}:
        for run in sorted(runs):
            remainder = resume.prepare(store, config, run, retry=False)
            with display(remainder.attempts) as progress:
                resume.finish(store, remainder, progress)
        decision = gate.decide(store)
    cells = _missing_cells(store, decision, config.hosts, gate.verifiers)
    if cells:
        with display(sum(len(chosen) for _, chosen in cells)) as progress:
            dispatch.run_cells(store, RunKind.SIGNOFF, gate.policy.subject, cells, progress, artifacts)
    return bool(cells) or not any(finding.needs_a_run for finding in decision.findings)


def _missing_cells(
    store: Store, decision: Decision, hosts: Mapping[str, Host], verifiers: Mapping[str, Verifier]
) -> Cells:
    """Where an entry has conditions the hosts are probed first, so that each gets only what it can supply."""
    findings = [finding for finding in decision.findings if finding.needs_a_run]
    named = (name for f in findings for name in (*f.group.selector.names, *f.doubted_hosts))
    known = {**hosts, **{host.name: host for name in named if (host := find_host(hosts, name))}}
    asked = {name: [f for f in findings if _may_supply(host, f)] for name, host in known.items()}

    unsure = [Target(known[name]) for name in known if any(f.group.selector.conditions for f in asked[name])]
    conditions = {condition for finding in findings for condition in finding.group.selector.conditions}
    for probed in probing.probe_hosts(unsure, conditions, store) if unsure else ():
        host = known[probed.host]
        if not probed.problem:  # one that gave no facts stays in the run, which will say why
            asked[host.name] = [
                finding
                for finding in asked[host.name]
                if host.name in finding.doubted_hosts
                or finding.group.matches(host.name, host.tags, probed.facts) is Match.YES
            ]
    waivers = decision.basis.policy.waivers
    return [
        (_target(known[name], owed, waivers), [verifiers[v] for v in sorted({f.wanted.name for f in owed})])
        for name, owed in asked.items()
        if owed
    ]


def _may_supply(host: Host, finding: Finding) -> bool:
    if host.name in finding.doubted_hosts:
        return True
    return not finding.has_proof and finding.group.selector.admits(host.name, host.tags)


def _target(host: Host, owed: Sequence[Finding], waivers: Sequence[Waiver]) -> Target:
    conditions = (condition for finding in owed for condition in finding.group.selector.conditions)
    return Target(host, asked=(*facts_in(conditions), *to_probe(waivers, host)))
