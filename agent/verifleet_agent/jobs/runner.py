"""Runs one job: its needs, its scratch cgroup, its process, and the clean-up after every outcome."""

from __future__ import annotations

import os
from contextlib import contextmanager, suppress
from functools import partial
from typing import Iterator, Sequence

from verifleet_agent.contract import needs, remedies
from verifleet_agent.contract.conditions import Condition, facts_in, parse_all
from verifleet_agent.contract.facts import CORE, HAS, PROGRAM, Facts
from verifleet_agent.contract.messages import TIMEOUT_FACTOR, Batch, Ending, Job, KernelReport, Outcome
from verifleet_agent.contract.records import replace
from verifleet_agent.contract.verdicts import Obstacle
from verifleet_agent.jobs import collecting, launch
from verifleet_agent.jobs.journal import Ledger
from verifleet_agent.jobs.setbacks import Stopped, Unfit, Unready
from verifleet_agent.jobs.staging import Stage, Staged
from verifleet_agent.jobs.supervisor import Supervisor
from verifleet_agent.probe import programs
from verifleet_agent.scratch.lease import Lease, Scratchpad, ScratchRefused, machine_lock
from verifleet_agent.scratch.leftovers import TopWatch
from verifleet_agent.system import cgroupfs, processes, undo
from verifleet_agent.system.kernel_log import KernelWatch


class Runner:
    def __init__(self, supervisor: Supervisor, scratchpad: Scratchpad, facts: Facts, stage: Stage) -> None:
        self._supervisor = supervisor
        self._scratchpad = scratchpad
        self._facts = facts
        self._stage = stage
        self._kernel = KernelWatch(without_gaps=bool(facts.get("disposable")))  # or it may be another's
        self._tops = TopWatch(facts)

    def run(self, job: Job, batch: Batch, ledger: Ledger) -> tuple[Outcome, bytes]:
        """Returns the outcome, and its record in the journal. Raises Stopped if the job never began."""
        outcome = self._outcome(job, batch, ledger)
        result = ledger.note_result(outcome)  # before `down`, which may take the host with it
        if self._stage.setups.current and not job.keeps_setup:
            self._kernel.begin()
            notes = [*outcome.notes, *self._stage.setups.take_down()]
            kernel = _together(outcome.kernel, self._kernel.report())
            outcome = replace(outcome, notes=notes, kernel=kernel)
            result = ledger.note_result(outcome)
        return outcome, result

    def _outcome(self, job: Job, batch: Batch, ledger: Ledger) -> Outcome:
        program, probe = job.program, ledger.entries[job.attempt].probe
        conditions = parse_all(program.needs)
        # A program may come with the set-up, the folder or an artifact, and is then looked for afterwards.
        later = [need for need in conditions if program.setup and needs.is_about_programs(need)]
        is_plain = not (program.setup or program.folder or batch.artifacts or batch.subject)
        obstacles = needs.obstacles(
            [c for c in conditions if c not in later], self._facts, scratch=program.scratch
        )
        obstacles += _missing(launch.missing_program(program, {})) if is_plain else []
        if obstacles:
            return _blocked(job, ledger, min(obstacles, key=lambda obstacle: obstacle.cause.rank))
        if is_plain:
            return self._launch(job, ledger, conditions, Staged())

        self._kernel.begin()
        try:
            staged = self._stage.prepare(job, batch, ledger)
            installed = programs(facts_in(later), float(program.env.get(TIMEOUT_FACTOR, 1)))
            before = {name: value for name, value in self._facts.items() if not name.startswith(PROGRAM)}
            obstacles = needs.obstacles(later, {**before, **installed}, scratch=False)
            obstacles += _missing(launch.missing_program(program, staged.values, staged.folder))
        except Unfit as unfit:
            obstacles = [unfit.obstacle]
        except (Unready, OSError, ValueError) as error:
            output = error.output if isinstance(error, Unready) else b""
            kernel = self._kernel.report() if program.setup else None
            return Outcome(
                job.attempt, probe, Ending.NOT_LAUNCHED, detail=str(error), unjudged=output, kernel=kernel
            )
        of_setup = self._kernel.report() if program.setup else None
        outcome = (
            _blocked(job, ledger, obstacles[0])
            if obstacles
            else self._launch(job, ledger, conditions, staged)
        )
        return replace(outcome, kernel=_together(of_setup, outcome.kernel))

    def _launch(self, job: Job, ledger: Ledger, conditions: Sequence[Condition], staged: Staged) -> Outcome:
        if not job.program.scratch:
            self._begin_watch()
            return self._end_watch(self._execute(job, ledger, None, staged))
        with machine_lock(give_up=lambda: self._supervisor.cancelled):
            if self._supervisor.cancelled:
                raise Stopped
            return self._run_in_scratch(job, ledger, conditions, staged)

    def _run_in_scratch(
        self, job: Job, ledger: Ledger, conditions: Sequence[Condition], staged: Staged
    ) -> Outcome:
        plan = needs.plan_scratch(conditions, self._facts)
        # A script that names no controller may still look for some.
        greedy = plan.controllers == (CORE,) and not job.program.uses_kit
        refusals = []
        for source in plan.sources:
            try:
                lease = self._scratchpad.lease(
                    source, plan, partial(ledger.note_cgroup, job.attempt), greedy=greedy
                )
                return self._run_on_lease(job, ledger, conditions, lease, staged)
            except ScratchRefused as refusal:
                refusals.append(f"{source}: {refusal}")
        reason = f"no scratch cgroup could be made ({'; '.join(refusals)})"
        return _blocked(job, ledger, remedies.no_scratch(reason))

    def _run_on_lease(
        self, job: Job, ledger: Ledger, conditions: Sequence[Condition], lease: Lease, staged: Staged
    ) -> Outcome:
        self._begin_watch()
        try:
            if lacking := self._lacking(conditions, lease):
                return _blocked(job, ledger, lacking)
            outcome = self._execute(job, ledger, lease, staged)
            left = [os.path.relpath(path, lease.scratch) for path in cgroupfs.subtree(lease.scratch)[:-1]]
        finally:
            removed = cgroupfs.destroy(lease.directory)
            not_undone = undo.replay()
        outcome.notes.extend(not_undone)
        if not removed:
            outcome.notes.append(f"could not remove the cgroup {lease.directory}")
        elif outcome.ending is Ending.EXITED:
            outcome.notes.extend(_note("left cgroups behind in its scratch, now removed", sorted(left)))
        return self._end_watch(outcome)

    def _lacking(self, conditions: Sequence[Condition], lease: Lease) -> Obstacle | None:
        """Decides the interface files that no cgroup showed to the probe."""
        unseen = [n for n in facts_in(conditions) if n.startswith(HAS) and self._facts.get(n) is None]
        if not unseen:
            return None
        facts = {**self._facts, **{name: lease.offers(name[len(HAS) :]) for name in unseen}}
        open_needs = [
            need for need in conditions if not need.holds(self._facts) and set(facts_in([need])) & set(unseen)
        ]
        return next(iter(needs.obstacles(open_needs, facts, scratch=False)), None)

    def _begin_watch(self) -> None:
        self._kernel.begin()
        self._tops.news()

    def _end_watch(self, outcome: Outcome) -> Outcome:
        """After the clean-up, which can be what upsets the kernel."""
        outcome.notes.extend(_note("left cgroups behind outside a scratch, not removed", self._tops.news()))
        return replace(outcome, kernel=self._kernel.report())

    def _execute(self, job: Job, ledger: Ledger, lease: Lease | None, staged: Staged) -> Outcome:
        probe = ledger.entries[job.attempt].probe
        workspace = self._stage.workspace
        folder = staged.folder or workspace.folder
        ledger.note_start(job.attempt, workspace.folder, self._kernel.taint_before)
        try:
            with _inside(folder) if staged.folder else workspace.holding(job.program):
                read_report = collecting.expect_report(job.program.report)
                child = launch.start(self._supervisor, job, folder, lease, staged.values, self._facts)
                identity = processes.identify(child.pid)
                if identity:
                    with suppress(OSError):  # it runs by now, and its result matters more than this note
                        ledger.note_process(job.attempt, identity)
                thaw = partial(cgroupfs.thaw, lease.directory) if lease else lambda: None
                done = self._supervisor.watch(child, job.program.timeout, thaw)
                files, notes = collecting.collect(job.program.collect) if job.program.collect else ([], [])
                report = read_report()
        except (OSError, ValueError) as error:
            processes.kill_descendants()
            return Outcome(job.attempt, probe, Ending.NOT_LAUNCHED, detail=str(error))
        return Outcome(
            job.attempt,
            probe,
            done.ending,
            done.status,
            done.stdout,
            done.stderr,
            done.stdout_dropped,
            done.seconds,
            detail="it was cancelled while it ran" if done.ending is Ending.INTERRUPTED else "",
            notes=[*_note("left processes behind, now killed", done.strays), *notes],
            unjudged=done.last_words,
            artifacts=staged.artifacts,
            files=files,
            lost_results=done.lost_results,
            report=report,
        )


@contextmanager
def _inside(folder: str) -> Iterator[None]:
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir("/")


def _together(first: KernelReport | None, then: KernelReport | None) -> KernelReport | None:
    """A set-up's `up` and `down` count with the jobs beside them: a module that oopses does so there."""
    if not first or not then:
        return first or then
    lines = [*(first.complaints or ()), *(then.complaints or ())]
    unread = not lines and None in (first.complaints, then.complaints)
    return KernelReport(first.taint_before, then.taint_after, None if unread else lines)


def _missing(program: str | None) -> list[Obstacle]:
    return [remedies.missing_program(program)] if program else []


def _note(what: str, names: list[str]) -> list[str]:
    if not names:
        return []
    shown = os.fsencode(", ".join(names[:20])).decode(errors="replace")
    return [f"{what}: {shown}{', ...' if names[20:] else ''}"]


def _blocked(job: Job, ledger: Ledger, obstacle: Obstacle) -> Outcome:
    return Outcome(job.attempt, ledger.entries[job.attempt].probe, Ending.BLOCKED, obstacle=obstacle)
