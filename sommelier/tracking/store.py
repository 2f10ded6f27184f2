"""The run store. It is MLflow's, and using it leaves the caller's MLflow state alone."""

import getpass
import itertools
import re
import traceback
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from sommelier.errors import SommelierError, describe
from sommelier.support import progress
from sommelier.tracking import artifacts, claims, database, description, names, schema, views
from sommelier.tracking.address import Address, resolve
from sommelier.tracking.connection import ONE_TRY, TRANSFER, connect
from sommelier.tracking.credentials import redact
from sommelier.tracking.failures import explained
from sommelier.tracking.records import DatasetRecord, ExperimentRecord, RunRecord, now
from sommelier.tracking.run_writer import RunWriter
from sommelier.tracking.schema import FINGERPRINT_TAG, FORMAT_TAG, FORMAT_VERSION, NOTE_TAG
from sommelier.tracking.stored_run import StoredRun

USED_TAG = "sommelier.last_reused"
STOPPED = "The run was stopped by Ctrl-C or a signal."
DIED = (
    "The run's process died without reporting an error. It may have run out of memory, "
    "reached a cluster's time limit, or been killed."
)


def open_store(uri: str | None, *, create: bool = True) -> "Store":
    """The store at `uri`, else at MLFLOW_TRACKING_URI, else in the working folder.

    With `create=False` the store must exist, and may be read-only.
    """
    address = opened = resolve(uri)
    with explained(address):
        if address.file:
            opened = database.prepare_file(address.file, writing=create)
        elif address.is_database_server:
            database.prepare_server(address, writing=create)
        else:
            connect(address, ONE_TRY).experiments()
        store = Store(opened, address.location)
        for claim, died in claims.abandoned(opened.locks):
            store._settle(claim, "KILLED", DIED, died)
    return store


class Store:
    """Made by `open_store`. `location` is for people; `uri` is absolute and may hold a password."""

    def __init__(self, address: Address, location: str) -> None:
        self.address = address
        self.uri = address.uri
        self.location = location
        self.client = connect(address)

    @contextmanager
    def start_run(
        self, experiment: str, name: str, params: Mapping[str, str], tags: Mapping[str, str]
    ) -> Iterator[RunWriter]:
        """A run that ends FINISHED, FAILED on an exception, or KILLED on an interrupt.

        What is logged reaches the store when the block ends. Otherwise its files are rescued.
        """
        claim = claims.Claim.new(self.address.locks)
        writer = None
        try:
            claim.hold()
            writer = self._create_run(experiment, name, params, tags, claim)
            writer.begin()
            yield writer
            writer.commit()
        except BaseException as error:
            kept = writer.rescue() if writer else ""
            failed = isinstance(error, Exception)
            cause = f"{describe(error) if isinstance(error, Exception) else STOPPED} {kept}".strip()
            recorded = self._settle(claim, "FAILED" if failed else "KILLED", cause, now())
            if recorded and writer and failed:
                with suppress(SommelierError):
                    writer.upload_text(schema.TRACEBACK, redact(traceback.format_exc()))
            if kept and failed:
                raise SommelierError(cause) from error
            if kept:
                progress.note(kept)
            raise
        claim.release(settled=True)

    def log_evaluation(
        self,
        run: StoredRun,
        metrics: Mapping[str, float],
        dataset: DatasetRecord,
        files: Path | None = None,
    ) -> str:
        """Record scores on other data in a child run, which nothing ranks, and give its id."""
        home, model = self.experiment(run.experiment), self.client.model(run.run_id)
        tags = {"mlflow.parentRunId": run.run_id, schema.EVALUATED_TAG: run.run_id}
        tags[schema.NOTE_TAG] = description.of_evaluation(run, metrics)
        name = names.fit(f"{dataset.name}: {run.name}", names.NAME_LIMIT)
        points = [(names.key(schema.EVALUATION_PREFIX + k), 0, v) for k, v in metrics.items()]
        client = connect(self.address, TRANSFER)
        child, status = client.create_run(home, name, tags), "FAILED"
        try:
            client.log(
                child.id, {k: v for k, v in run.params.items() if k in ("features", "model")}
            )
            client.log_metrics(child.id, points, dataset, model.id if model else None)
            if model:
                client.log_model_input(child.id, model.id)
            if files:
                client.upload(files, child.artifact_uri)
            status = "FINISHED"
        finally:
            client.end_run(child.id, status)
        return child.id

    def finished(self, fingerprints: Collection[str]) -> dict[str, StoredRun]:
        """The newest FINISHED run with each fingerprint whose files are whole, if there is one."""
        found = {}
        for key in fingerprints:
            for row in self.client.runs(status="FINISHED", tags={FINGERPRINT_TAG: key}):
                if self._files(row).are_intact():
                    found[key] = self._stored(row)
                    break
                progress.note(f"Run {row.id} is not reused: its files are missing or damaged.")
        return found

    def finished_runs(self, tags: Mapping[str, str] = {}) -> list[StoredRun]:
        """The FINISHED runs of every experiment that have these tags, newest first."""
        rows = self.client.runs(status="FINISHED", tags=names.fit_all(tags))
        return list(map(self._stored, rows))

    def model_folder(self, uri: str) -> Path:
        """The local folder of a registered or logged model, such as `models:/name/1`."""
        location = self.client.model_location(uri)
        found = artifacts.fetch(self.address, location) if location else None
        if not found:
            raise SommelierError(
                f'There is no model "{redact(uri)}" in {self.location}. '
                "Name one as runs:/<run id>/model or models:/<name>/<version>."
            )
        return found

    def mark_used(self, experiment: str) -> None:
        """Make it the latest experiment, as a new run would, when an old run is reused."""
        self.tag_experiment(self.experiment(experiment), {USED_TAG: str(now())})

    def experiments(self, status: str = "") -> list[str]:
        """The experiments with Sommelier runs (of this status), most recently used first."""
        used = {
            experiment.name: max(run.start_time, int(experiment.tags.get(USED_TAG, 0)))
            for experiment in self.client.experiments()
            for run in self.client.runs(experiment, status=status, most=1)
        }
        return sorted(used, key=used.__getitem__, reverse=True)

    def latest_experiment(self) -> str:
        """The most recently used experiment, counting FINISHED runs only."""
        for name in self.experiments("FINISHED"):
            return name
        raise SommelierError(
            f"There is no finished run in {self.location}. "
            "Make one first, for example with `sommelier features=bow model=nb`."
        )

    def experiment(self, name: str) -> ExperimentRecord:
        if found := self._find_experiment(name)[1]:
            return found
        others = "; ".join(self.experiments())
        cure = f"Its experiments are: {others}." if others else "It has no runs yet."
        raise SommelierError(f'There is no experiment "{name}" in {self.location}. {cure}')

    def runs(self, experiment: str) -> list[StoredRun]:
        """An experiment's undeleted runs, of every status, newest first."""
        return list(map(self._stored, self.client.runs(self.experiment(experiment))))

    def run(self, run_id: str) -> StoredRun:
        """The run with this id, or the only one whose id starts so."""
        is_id = re.fullmatch(r"[0-9a-f]+", run_id.lower())
        matches = self.client.runs(id_prefix=run_id.lower()) if is_id else []
        if not matches:
            raise SommelierError(
                f'There is no run "{run_id}" in {self.location}. `sommelier compare` lists them.'
            )
        if len(matches) > 1:
            examples = ", ".join(row.id for row in matches[:3])
            raise SommelierError(
                f'{len(matches)} run ids start with "{run_id}", such as {examples}. Type more.'
            )
        return self._stored(matches[0])

    def tag_experiment(self, experiment: ExperimentRecord, tags: Mapping[str, str]) -> None:
        if changed := dict(tags.items() - experiment.tags.items()):
            self.client.tag_experiment(experiment.id, changed)

    def _find_experiment(self, name: str) -> tuple[str, ExperimentRecord | None]:
        """The name in use for `name`, and its experiment if there is one yet.

        A deleted experiment keeps its name, so "name (2)" stands in for it.
        """
        candidate = first = names.fit(name, names.NAME_LIMIT)
        numbers = itertools.count(2)
        while (found := self.client.experiment(candidate)) and not found.active:
            candidate = f"{first} ({next(numbers)})"
        return candidate, found

    def _ensure_experiment(self, wanted: str) -> ExperimentRecord:
        tags = views.KIND_TAGS | {FORMAT_TAG: str(FORMAT_VERSION)}
        name, found = self._find_experiment(wanted)
        if found is None:
            if name != names.fit(wanted, names.NAME_LIMIT):
                progress.note(f'The experiment "{wanted}" was deleted, so runs go to "{name}".')
            root = self.address.artifact_root
            location = (root / names.folder(name)).as_uri() if root else None
            try:
                number = self.client.create_experiment(name, location, tags)
                return ExperimentRecord(number, name, True, tags)
            except SommelierError:
                if not (found := self.client.experiment(name)):  # else another job just made it
                    raise
        self.tag_experiment(found, tags | found.tags)
        return found

    def _create_run(
        self,
        experiment: str,
        name: str,
        params: Mapping[str, str],
        tags: Mapping[str, str],
        claim: claims.Claim,
    ) -> RunWriter:
        stored = names.fit_all(tags)
        stored |= {FORMAT_TAG: str(FORMAT_VERSION), claims.CLAIM_TAG: claim.name}
        if NOTE_TAG in stored:
            stored[NOTE_TAG] = description.paragraph(stored[NOTE_TAG])
        with suppress(KeyError, OSError):  # a container's user may have no name
            stored.setdefault("mlflow.user", getpass.getuser())
        home, name = self._ensure_experiment(experiment), names.fit(name, names.NAME_LIMIT)
        row = self.client.create_run(home, name, stored)._replace(params=names.fit_all(params))
        return RunWriter(self.address, row, self._stored(row))

    def _settle(self, claim: claims.Claim, status: str, cause: str, ended: int) -> bool:
        """End the claim's run, found by its tag since its id may never have reached us.

        Returns whether there was one. If the store fails, the claim is left for the next start.
        """
        client, rows, settled = connect(self.address, ONE_TRY), [], False
        try:
            rows = client.runs(status="RUNNING", tags={claims.CLAIM_TAG: claim.name})
            for row in rows:
                text = description.of_unfinished(row.tags.get(NOTE_TAG, ""), status, cause)
                client.log(row.id, tags=names.fit_all({schema.ERROR_TAG: cause, NOTE_TAG: text}))
                client.end_run(row.id, status, max(ended, row.start_time))
            settled = True
        except SommelierError:
            pass
        finally:
            claim.release(settled=settled)
        return settled and bool(rows)

    def _files(self, row: RunRecord) -> artifacts.RunFiles:
        return artifacts.RunFiles(self.address, row.id, row.artifact_uri)

    def _stored(self, row: RunRecord) -> StoredRun:
        version = row.tags[FORMAT_TAG]
        if not version.isdigit() or int(version) > FORMAT_VERSION:
            raise SommelierError(
                f"Run {row.id} was recorded by a newer Sommelier (format {version}; "
                f"this one reads up to {FORMAT_VERSION}). Upgrade Sommelier to read it."
            )
        return StoredRun(
            run_id=row.id,
            name=row.name,
            experiment=row.experiment.name,
            status=row.status,
            started=row.start_time / 1000,
            params=row.params,
            metrics=row.metrics,
            tags=row.tags,
            artifact=self._files(row).path,
        )
