"""The run store: MLflow, through a client that leaves the caller's MLflow state alone."""

import functools
import getpass
import re
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from sommelier.errors import SommelierError
from sommelier.support import progress
from sommelier.tracking import artifacts, claims, database, names, queries, views
from sommelier.tracking.address import Address, resolve
from sommelier.tracking.guard import guarded
from sommelier.tracking.queries import FINISHED, RUNNING
from sommelier.tracking.run_writer import RunWriter
from sommelier.tracking.schema import (
    FINGERPRINT_TAG,
    FORMAT_TAG,
    FORMAT_VERSION,
    VALIDATION_PREFIX,
)
from sommelier.tracking.stored_run import StoredRun

if TYPE_CHECKING:
    from mlflow.entities import Experiment, Run


def open_store(uri: str | None, *, create: bool = True) -> "Store":
    """The store at `uri`, else at MLFLOW_TRACKING_URI, else in the working folder.

    With `create=False` the store must exist, and may be read-only.
    """
    address = opened = resolve(uri)
    if address.file and not create and database.is_absent(address.file):
        raise database.no_store_error(address)
    with guarded(address, retry=False):
        if address.file:
            opened = database.prepare_file(address.file, writing=create)
        elif address.is_database_server:
            database.prepare_server(address, writing=create)
        store = Store(opened, address.location)
        store._client.search_experiments(max_results=1)
        for claim in claims.abandoned(opened.locks):
            with suppress(SommelierError):  # left for someone who may write to the store
                store._settle(claim, "KILLED")
    return store


class Store:
    """Made by `open_store`. `location` is for people; `uri` is absolute and may hold a password."""

    def __init__(self, address: Address, location: str) -> None:
        from mlflow import MlflowClient

        self.address = address
        self.uri = address.uri
        self.location = location
        self._client = MlflowClient(address.uri)

    @contextmanager
    def start_run(
        self, experiment: str, name: str, params: Mapping[str, str], tags: Mapping[str, str]
    ) -> Iterator[RunWriter]:
        """A run that ends FINISHED, FAILED on an exception, or KILLED on an interrupt."""
        claim = claims.Claim.new(self.address.locks)
        writer = None
        try:
            claim.take()
            writer = self._create_run(experiment, name, tags, claim)
            writer.log_params(params)
            yield writer
            with guarded(self.address):
                self._client.set_terminated(writer.run_id, "FINISHED")
        except BaseException as error:
            # The store may be what failed, and must not hide the first error by failing again.
            with suppress(SommelierError), guarded(self.address, retry=False):
                try:
                    if writer and isinstance(error, Exception):
                        writer.log_failure(error)
                finally:
                    self._settle(claim, "FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        claim.release(settled=True)

    def finished(self, fingerprints: Collection[str]) -> dict[str, StoredRun]:
        """The newest FINISHED run with each of these fingerprints, where there is one."""
        wanted = set(fingerprints)
        found: dict[str, StoredRun] = {}
        with guarded(self.address):
            scope = queries.our_experiments(self._client)
            for run in queries.finished_runs(self._client, list(scope), wanted):
                if (fingerprint := run.data.tags.get(FINGERPRINT_TAG)) in wanted:
                    found.setdefault(fingerprint, self._stored(run, scope[run.info.experiment_id]))
        return found

    def mark_used(self, experiment: str) -> None:
        """Make it the latest experiment, as a new run would, when an old run is reused."""
        with guarded(self.address):
            number = self._experiment(experiment).experiment_id
            self._client.set_experiment_tag(number, queries.USED_TAG, str(int(time.time() * 1000)))

    def experiments(self) -> list[str]:
        """The experiments with Sommelier runs, most recently used first."""
        with guarded(self.address):
            return queries.by_last_use(self._client)

    def latest_experiment(self) -> str:
        """The most recently used experiment, counting FINISHED runs only."""
        with guarded(self.address):
            for name in queries.by_last_use(self._client, FINISHED):
                return name
        raise SommelierError(
            f"There is no finished run in {self.location}. "
            "Make one first, for example with `sommelier features=bow model=nb`."
        )

    def runs(self, experiment: str) -> list[StoredRun]:
        """An experiment's undeleted runs, of every status, newest first."""
        with guarded(self.address):
            found = self._experiment(experiment)
            runs = queries.search_runs(self._client, [found.experiment_id])
            return [self._stored(run, found.name) for run in runs]

    def run(self, run_id: str) -> StoredRun:
        """The run with this id, or the only one whose id starts so."""
        matches = []
        if re.fullmatch(r"[0-9a-f]+", prefix := run_id.lower()):
            with guarded(self.address):
                scope = queries.our_experiments(self._client)
                starts_so = f"attributes.run_id LIKE '{prefix}%'"
                matches = list(queries.search_runs(self._client, list(scope), starts_so))
        if not matches:
            raise SommelierError(
                f'There is no run "{run_id}" in {self.location}. `sommelier compare` lists them.'
            )
        if len(matches) > 1:
            examples = ", ".join(run.info.run_id for run in matches[:3])
            raise SommelierError(
                f'{len(matches)} run ids start with "{run_id}", such as {examples}. Type more.'
            )
        return self._stored(matches[0], scope[matches[0].info.experiment_id])

    def leaderboard_page(self, experiment: str) -> str:
        """The path, on an MLflow server for this store, of the experiment's sorted runs."""
        with guarded(self.address):
            number = self._experiment(experiment).experiment_id
            scored = f"metrics.{VALIDATION_PREFIX}{views.RANKING} >= 0"
            runs = queries.search_runs(self._client, [number], FINISHED, scored, page=1)
            return views.page(number, validated=any(runs))

    def _experiment(self, name: str) -> "Experiment":
        if found := queries.find_experiment(self._client, name)[1]:
            return found
        others = "; ".join(self.experiments())
        cure = f"Its experiments are: {others}." if others else "It has no runs yet."
        raise SommelierError(f'There is no experiment "{name}" in {self.location}. {cure}')

    def _ensure_experiment(self, wanted: str) -> str:
        from mlflow import MlflowException

        tags = views.view_tags() | {FORMAT_TAG: str(FORMAT_VERSION)}
        name, found = queries.find_experiment(self._client, wanted)
        if found is None:
            if name != names.fit(wanted, names.NAME_LIMIT):
                progress.note(f'The experiment "{wanted}" was deleted, so runs go to "{name}".')
            root = self.address.artifact_root
            location = (root / names.folder(name)).as_uri() if root else None
            try:
                return self._client.create_experiment(name, location, tags)
            except MlflowException:
                if not (found := self._client.get_experiment_by_name(name)):  # else a race, lost
                    raise
        for key in tags.keys() - found.tags.keys():
            self._client.set_experiment_tag(found.experiment_id, key, tags[key])
        return found.experiment_id

    def _create_run(
        self, experiment: str, name: str, tags: Mapping[str, str], claim: claims.Claim
    ) -> RunWriter:
        stored = {names.key(key): names.fit(value) for key, value in tags.items()}
        stored |= {FORMAT_TAG: str(FORMAT_VERSION), claims.CLAIM_TAG: claim.name}
        with suppress(KeyError, OSError):  # a container's user may have no name
            stored.setdefault("mlflow.user", getpass.getuser())
        with guarded(self.address):
            run = self._client.create_run(
                self._ensure_experiment(experiment),
                tags=stored,
                run_name=names.fit(name, names.NAME_LIMIT),
            )
        return RunWriter(self._client, self.address, run.info.run_id)

    def _settle(self, claim: claims.Claim, status: str) -> None:
        """End the claim's run, found by its tag since its id may never have reached us."""
        settled = False
        try:
            with guarded(self.address):
                scope = list(queries.our_experiments(self._client))
                claimed = f"tags.`{claims.CLAIM_TAG}` = '{claim.name}'"
                for run in queries.search_runs(self._client, scope, RUNNING, claimed):
                    self._client.set_terminated(run.info.run_id, status)
            settled = True
        finally:
            claim.release(settled=settled)

    def _stored(self, run: "Run", experiment: str) -> StoredRun:
        version = run.data.tags[FORMAT_TAG]
        if not version.isdigit() or int(version) > FORMAT_VERSION:
            raise SommelierError(
                f"Run {run.info.run_id} was recorded by a newer Sommelier (format {version}; "
                f"this one reads up to {FORMAT_VERSION}). Upgrade Sommelier to read it."
            )
        return StoredRun(
            run_id=run.info.run_id,
            name=run.info.run_name,
            experiment=experiment,
            status=run.info.status,
            started=run.info.start_time / 1000,
            params=run.data.params,
            metrics=run.data.metrics,
            tags=run.data.tags,
            artifact=functools.partial(artifacts.local_path, self.address, run.info.artifact_uri),
        )
