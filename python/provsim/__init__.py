"""provsim from Python: each function runs a command of the bundled driver, and gives its result as pandas frames."""

from provsim._commands import (
    backtest,
    catalog,
    catalog_fetch,
    check,
    compare,
    consolidate,
    cost,
    diff,
    explain,
    pack,
    predict,
    record,
    rehearse,
    replay,
    review,
    headroom,
    tune,
    test,
)
from provsim._driver import Error, InputError, InputWarning, InternalError, PackerError
from provsim._options import Input, Options, Packer
from provsim._results import (
    Backtest,
    Catalog,
    Check,
    Comparison,
    Consolidation,
    Cost,
    Difference,
    Explanation,
    Packing,
    Prediction,
    Rehearsal,
    Replay,
    Result,
    Review,
    Headroom,
    Tuning,
    Suite,
)
from provsim._sweep import sweep

__all__ = [
    "Backtest", "Catalog", "Check", "Comparison", "Consolidation", "Cost", "Difference", "Error", "Explanation",
    "Input", "InputError", "InputWarning", "InternalError", "Options", "Packer", "PackerError", "Packing", "Prediction",
    "Rehearsal", "Replay", "Result", "Review", "Headroom", "Tuning", "headroom", "tune", "Suite", "backtest", "catalog", "catalog_fetch", "check", "compare",
    "consolidate", "cost", "diff", "explain", "pack", "predict", "record", "rehearse", "replay", "review", "sweep", "test",
]  # fmt: skip
