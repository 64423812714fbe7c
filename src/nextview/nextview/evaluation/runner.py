"""Playing the same episodes for each trial, but for those that a journal already holds."""

from dataclasses import dataclass
from pathlib import Path

from joblib import hash as digest
from tqdm import tqdm

from nextview.errors import InputError
from nextview.evaluation.journal import Journal, run_key
from nextview.evaluation.trials import Arena, Record, Trial
from nextview.evaluation.workers import Batch, spread
from nextview.papers.learned.policy import policy_for
from nextview.planning.viewbased.director import Director

BATCH, MOST_EPISODES, MOST_JOBS = 8, 100_000, 1024
JOURNAL = "journal.jsonl"


@dataclass(frozen=True)
class Runner:
    """Where the work is done and kept. None of this changes a result."""

    folder: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= MOST_JOBS:
            raise InputError(f"jobs must be from 1 to {MOST_JOBS}, not {self.jobs}")

    def play(self, arena: Arena, trials: list[Trial], episodes: int) -> dict[str, list[Record]]:
        """The first so many episodes of each trial, by its label."""
        check_episodes(episodes)
        if self.folder is not None:
            self.folder.mkdir(parents=True, exist_ok=True)
        setup = (digest(arena.stage), arena.conditions, arena.framed)
        keys = {trial.label: run_key(setup, trial.settings, *self._prepared(arena, trial)) for trial in trials}
        journal = Journal(self.folder and self.folder / JOURNAL, keys.values())
        batches = []
        for trial in trials:
            left = [episode for episode in range(episodes) if episode not in journal.records[keys[trial.label]]]
            batches += [Batch(trial, left[first : first + BATCH]) for first in range(0, len(left), BATCH)]
        batches.sort(key=lambda batch: batch.episodes[0])  # A run that is cut short has got as far with each trial.
        total = episodes * len(trials)
        done = total - sum(len(batch.episodes) for batch in batches)
        with tqdm(total=total, initial=done, unit="episode", leave=False, disable=not self.progress or None) as bar:
            for trial, records in spread(arena, batches, self.jobs, self.scheduler):
                journal.add(keys[trial.label], records)
                bar.update(len(records))
        return {label: [journal.records[key][episode] for episode in range(episodes)] for label, key in keys.items()}

    def _prepared(self, arena: Arena, trial: Trial) -> tuple[str, str | None]:
        """Hashes of the trial's model and policy. A missing policy is trained here, and not by each worker."""
        model = arena.models[trial.features]
        reach = Director(model, trial.settings).reach
        learned = trial.settings.planner == "learned"
        return model.digest, digest(policy_for(model, reach, self.progress)) if learned else None


def check_episodes(episodes: int) -> None:
    if not 2 <= episodes <= MOST_EPISODES:
        raise InputError(f"episodes must be from 2 to {MOST_EPISODES:,}, not {episodes}")
