"""Checkpoints: everything that a run needs to go on exactly as if it had not stopped."""

import os
import re
import zipfile
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from ..core.settings import warn
from ..core.state import History, all_or_nothing, find_state
from ..core.variable import Variable, Write
from ..files import replacing
from .memory import MASTER, SlotsWrite, by_name, layers, new_slots, own_state
from .optimizer import Optimizer
from .wrapper import check_optimizer

FORMAT_KEY, FORMAT_VERSION = "minigrad_checkpoint_version", 3
# Version 1 always saved this state. It saved that of a subclass only if told to.
IN_VERSION_1 = re.compile(
    r"iterations|loss_scale|good_steps|accumulated"
    r"|(YellowFin|AdaptiveMaxNorm|AutoClip|ZClip|Noise)/.*"
)


class CheckpointError(ValueError):
    """A file cannot be restored. Nothing was changed."""


class Saver:
    """Saves and restores variables, and an optimizer's slots, step count and clipper state.

    - `variables`: a list, matched by name, and where names are shared by the order in which they
      were made. Or a dict, matched by its keys.
    - `optimizer`: one, or a list. Without one, only the variables are restored from a file.
    """

    def __init__(
        self,
        variables: Iterable[Variable] | Mapping[str, Variable],
        optimizer: Optimizer | Iterable[Optimizer] | None = None,
    ) -> None:
        if isinstance(variables, Variable):
            variables = [variables]
        listed = list(variables.values() if isinstance(variables, Mapping) else variables)
        if not listed or not all(isinstance(variable, Variable) for variable in listed):
            raise TypeError(
                f"Saver needs mg.Variables, not {listed!r:.60}. If layers make them, run the model "
                "once first, then pass mg.global_variables()."
            )
        self._given = dict(variables) if isinstance(variables, Mapping) else listed
        outermost = [optimizer] if isinstance(optimizer, Optimizer) else list(optimizer or [])
        every = [each for top in outermost for each in layers(check_optimizer(top, "optimizer"))]
        self._optimizers = {f"optimizers/{i}/{type(o).__name__}": o for i, o in enumerate(every)}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one .npz file at exactly `path`. If this is cut short, the old file stays whole."""
        names, entries = self._entries(FORMAT_VERSION)
        for prefix, optimizer in self._optimizers.items():
            for variable, slots in optimizer._slots.items():
                if variable not in names:
                    raise ValueError(
                        f"the optimizer trains '{variable.name}', which this Saver was not given, "
                        "so the run could not be resumed. Add it to the Saver's variables."
                    )
                entries += _slot_entries(prefix, names[variable], slots).items()
        self._refuse_unfound_state({variable for _, variable in entries})
        arrays: dict[str, Any] = {}
        for key, variable in entries:
            if key in arrays or not _fits_a_zip(key):
                raise ValueError(
                    f"{key!r} would not be told apart from other names in the file. Nothing was "
                    "saved. Rename that variable, or give Saver a dict with other keys."
                )
            arrays[key] = variable.numpy()
        for variable, name in names.items() if self._optimizers else ():
            if "window" in variable._undo:
                arrays[f"before_window/{name}"] = variable._undo["window"]
        with replacing(path) as file:
            np.savez(file, **arrays, **{FORMAT_KEY: FORMAT_VERSION})  # type: ignore[arg-type]

    def restore(self, path: str | os.PathLike[str], *, allow_extra: bool = False) -> None:
        """Load the checkpoint at `path`, all of it or nothing.

        - `allow_extra`: let the file hold more than this Saver asks for.
        """
        arrays, version = _read(path)
        names, listed = self._entries(version)
        entries = dict(listed)
        held = {v: arrays.pop(f"before_window/{name}", None) for v, name in names.items()}
        changes: list[Write | SlotsWrite] = []
        for prefix, optimizer in self._optimizers.items():
            slots = _slots_in(arrays, prefix, optimizer, names)
            for variable, name in names.items():
                entries |= _slot_entries(prefix, name, slots.get(variable, {}))
            changes.append(SlotsWrite(optimizer, slots))
        unsaved = _upgrade(arrays, version, entries, self._optimizers.values())
        extra = [key for key in arrays if key not in entries]
        if not self._optimizers:
            extra = [key for key in extra if key.startswith("variables/")]
        if problem := _mismatch(entries, arrays, extra, allow_extra):
            raise CheckpointError(f"'{path}' does not fit: {problem} Nothing was restored.")
        if unsaved:
            warn(f"'{path}' is from a minigrad that did not save {unsaved}: left as it is here.")

        for key, variable in entries.items():
            value = arrays[key].astype(variable.dtype, copy=False)
            changes.append(Write(variable, value if value.ndim else value[()]))
        undo = {v: {} if value is None else {"window": value} for v, value in held.items()}
        again = [partial(setattr, variable, "_undo", value) for variable, value in undo.items()]
        all_or_nothing([change.commit for change in changes] + again)

    def _variables(self, version: int) -> dict[str, Variable]:
        if isinstance(self._given, dict):
            return self._given
        return by_name(sorted(self._given, key=lambda v: v._born) if version >= 3 else self._given)

    def _entries(self, version: int) -> tuple[dict[Variable, str], list[tuple[str, Variable]]]:
        """Each variable's name, and the key of everything but the slots."""
        named = self._variables(version)
        entries = [(f"variables/{name}", variable) for name, variable in named.items()]
        for prefix, optimizer in self._optimizers.items():
            state = by_name(own_state(optimizer))
            entries += [(f"{prefix}/state/{name}", variable) for name, variable in state.items()]
        return {variable: str(name) for name, variable in named.items()}, entries

    def _refuse_unfound_state(self, saved: set[Variable]) -> None:
        owners = [owner for each in self._optimizers.values() for owner in (each, each.clip)]
        for state in (state for owner in owners if owner for state in owner._written - saved):
            raise ValueError(
                f"steps change the state '{state.name}', but it is kept where Saver cannot find "
                "it. Nothing was saved. Make it an attribute, or put it in a list or a dict."
            )


def _slots_in(
    arrays: dict[str, np.ndarray], prefix: str, optimizer: Optimizer, names: dict[Variable, str]
) -> dict[Variable, Mapping[str, Variable]]:
    """All the slots that `optimizer` is to have: blank ones for the file to fill, and the rest.

    They keep the file's order, since an accumulator hands on its sums in that order.
    """
    variables = {name: variable for variable, name in names.items()}
    found: dict[Variable, Any] = {v: own for v, own in optimizer._slots.items() if v not in names}
    for key in arrays:
        name = key.removeprefix(f"{prefix}/slots/") if key.startswith(f"{prefix}/slots/") else ""
        name = name.rpartition("/")[0]
        while name and name not in variables:  # a slot's own name may hold a slash
            name = name.rpartition("/")[0]
        if name and variables[name] not in found:
            slots = new_slots(optimizer, variables[name])
            if key in _slot_entries(prefix, name, slots):
                found[variables[name]] = slots
    return found


def _upgrade(
    arrays: dict[str, Any], version: int, entries: dict[str, Variable], optimizers: Iterable[Any]
) -> list[str]:
    """Add to an older file what it lacks. Gives the names of state that is simply unknown."""
    unsaved = []
    attributes = [value for optimizer in optimizers for value in vars(optimizer).values()]
    in_version_2 = set(find_state(attributes, sequences=list | tuple))  # it looked in no deque
    for key, variable in entries.items():
        owner, _, name = key.partition("/state/")
        if version >= 3 or key in arrays or not key.startswith("optimizers/"):
            continue
        held = arrays.get(f"{owner}/state/accumulated") if version == 1 else None
        was_saved = variable in in_version_2 if version == 2 else IN_VERSION_1.fullmatch(name)
        if not name and key.endswith(f"/{MASTER}"):  # the next step takes it from the variable
            arrays[key] = np.zeros(variable.shape, variable.dtype)
        elif held is not None and name.startswith("accumulated_"):  # equal weights, and no losses
            arrays[key] = np.asarray(held * (name == "accumulated_weight"), variable.dtype)
        elif name and not was_saved:
            arrays[key] = np.array(variable)
            unsaved.append(name)
    return unsaved


def _fits_a_zip(key: str) -> bool:
    """A zip file cuts a name at a NUL, needs valid Unicode, and on Windows turns \\ into /."""
    return zipfile.ZipInfo(key).filename == key == key.encode(errors="replace").decode()


def _slot_entries(prefix: str, name: str, slots: Mapping[str, Variable]) -> dict[str, Variable]:
    return {f"{prefix}/slots/{name}/{slot}": variable for slot, variable in slots.items()}


def _read(path: str | os.PathLike[str]) -> tuple[dict[str, np.ndarray], int]:
    if not os.path.isfile(path):
        raise FileNotFoundError(f"there is no checkpoint file at '{path}'. Check the path.")
    with open(path, "rb") as file:
        try:
            with np.load(file, allow_pickle=False) as archive:
                # By the member's whole name: NumPy would take the key "w.npy" to mean "w".
                arrays = {key: np.asarray(archive[f"{key}.npy"]) for key in archive.files}
            version = int(arrays.pop(FORMAT_KEY, 0))
        except Exception as error:  # damage can surface as almost any error of zipfile or NumPy
            raise CheckpointError(
                f"'{path}' is cut short, damaged, or not a checkpoint. Nothing was restored. "
                "Use another copy, or an earlier checkpoint."
            ) from error
    if version < 1:
        raise CheckpointError(
            f"'{path}' was not written by minigrad's Saver. Nothing was restored."
        )
    if version > FORMAT_VERSION:
        raise CheckpointError(
            f"'{path}' has format version {version}, and this minigrad reads up to "
            f"{FORMAT_VERSION}. Nothing was restored. Upgrade minigrad."
        )
    return arrays, version


def _mismatch(
    entries: dict[str, Variable], arrays: dict[str, np.ndarray], extra: list[str], allow_extra: bool
) -> str:
    for key, variable in entries.items():
        if key not in arrays:
            kin = [other for other in extra if other.split("/")[0] == key.split("/")[0]]
            instead = f" (it has '{kin[0]}')" if kin else ""
            return f"it lacks '{key}'{instead}. Build the same model, optimizer and clipper."
        array = arrays[key]
        fits = array.ndim == 1 if isinstance(variable, History) else array.shape == variable.shape
        if not fits or array.dtype.newbyteorder("=") != variable.dtype:
            return (
                f"'{key}' is {array.dtype} of shape {array.shape} there, but {variable.dtype} of "
                f"shape {variable.shape} here. Build the same model."
            )
    if extra and not allow_extra:
        return f"it also holds '{extra[0]}'. Pass allow_extra=True to leave that out."
    return ""
