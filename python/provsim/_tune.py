"""Makes the replays of a search for settings on Dask."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from typing import Any

from provsim._driver import Call, InputError
from provsim._options import Input, Json
from provsim._parcels import Parcel, files_of, paths_in
from provsim._sweep import Run, on_dask

OF_THE_SEARCH = {"allow", "keep", "max", "min", "effort", "time_limit", "threads", "timing", "seed", "duration"}


def dask_runner(
    client: Any, inputs: tuple[Input, ...], options: Mapping[str, Any]
) -> Callable[[Json], list[Json | None]]:
    """A function for `--runner`."""
    shared = {name: value for name, value in options.items() if name not in OF_THE_SEARCH}
    parcel = Parcel.of([*files_of(inputs)[1], *paths_in((), shared)])
    folder = os.getcwd()

    def replay(batch: Json) -> list[Json | None]:
        runs = []
        for each in batch["runs"]:
            own = {"patch": [shared.get("patch"), {"patches": each["patches"]}], "seed": each["seed"]}
            lean = {"duration": batch["duration"], "threads": 1, "timeline": "none"}
            runs.append(Run({}, Call("replay", inputs, shared | own | lean, folder), parcel))
        with closing(on_dask(runs, client)) as finished:
            for run, result in finished:
                with suppress(InputError):  # such as a replay that never ends
                    run.row = result()["summary"]
        return [run.row for run in runs]

    return replay
