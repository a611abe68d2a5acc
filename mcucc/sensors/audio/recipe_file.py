"""Reads a preset or a user's TOML file, fills in its convention's defaults, and checks it."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from mcucc.sensors.audio.recipe import FIXED_POINT, DetectorRecipe, FixedRecipe, FloatRecipe, Recipe
from mcucc.util.choices import choose, suggestion
from mcucc.util.errors import UsageError

FOLDER = Path(__file__).parent
PRESETS = tuple(sorted(path.stem for path in FOLDER.glob("presets/*.toml")))
LIBRARY_NAMES = {
    "sample_rate": ("sr",),
    "frame_length": ("win_length",),
    "hop_length": ("frame_step",),
    "fft_length": ("n_fft",),
    "bands": ("n_mels", "num_mel_bins"),
    "low_hz": ("fmin", "f_min", "lower_edge_hertz"),
    "high_hz": ("fmax", "f_max", "upper_edge_hertz"),
    "coefficients": ("n_mfcc",),
}
"""A file may use the libraries' own names for these keys."""
LEAST_FIXED_FFT = 64
Kind = TypeVar("Kind", FixedRecipe, FloatRecipe, DetectorRecipe)


def preset_or_file(audio: str | os.PathLike[str]) -> str | Path:
    if not isinstance(audio, str) or audio.lower().endswith(".toml"):
        return Path(audio)
    if (name := audio.lower().replace("-", "_")) not in PRESETS:
        raise UsageError(
            f"--audio {audio!r} is no .toml file and none of {', '.join(PRESETS)}.{suggestion(audio, PRESETS)}"
        )
    return name


def read_recipe(audio: str | os.PathLike[str]) -> Recipe:
    name, given = os.fspath(audio), _keys(preset_or_file(audio))
    if "preset" in given:
        preset = _keys(choose(f"{name}: preset", str(given.pop("preset")), PRESETS))
        given = preset | given | {"detector": preset["detector"] | given["detector"]}
    conventions = _keys(FOLDER / "conventions.toml")
    del conventions["detector"]
    if "convention" not in given:
        raise UsageError(f"{name} needs the key convention ({', '.join(conventions)}) or the key preset.")
    convention = choose(f"{name}: convention", str(given["convention"]), conventions)
    kind = FixedRecipe if convention in FIXED_POINT else FloatRecipe
    detector = _complete(DetectorRecipe, _checked(DetectorRecipe, given.pop("detector"), f"{name}: [detector]"), name)
    given = _checked(kind, given, name)
    defaults = {key: value for key, value in conventions[convention].items() if not isinstance(value, dict)}
    values = defaults | conventions[convention].get(given.get("features"), {}) | given | {"detector": detector}
    values = _derived(values, kind) | values
    recipe = _complete(FixedRecipe, values, name) if kind is FixedRecipe else _complete(FloatRecipe, values, name)
    if fault := _fault(recipe):
        raise UsageError(f"{name}: {fault}.")
    return recipe


def _keys(audio: str | Path) -> dict[str, Any]:
    path = audio if isinstance(audio, Path) else FOLDER / "presets" / f"{audio}.toml"
    try:
        values: dict[str, Any] = {"detector": {}} | tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"--audio: cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if not isinstance(values["detector"], dict):
        raise UsageError(f"{path}: detector must be a table, which starts with the line [detector].")
    for key, others in LIBRARY_NAMES.items():
        if len(found := [each for each in (key, *others) if each in values]) > 1:
            raise UsageError(f"{path}: {' and '.join(found)} mean the same. Give one of them.")
        if found:
            values[key] = values.pop(found[0])
    return values


def _checked(kind: type, given: Mapping[str, Any], name: str) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    for key in given.keys() - hints.keys():
        raise UsageError(f"{name} has the key {key!r}, which is none of {', '.join(hints)}.{suggestion(key, hints)}")
    return {key: _value(f"{name}: {key}", value, hints[key]) for key, value in given.items()}


def _value(name: str, value: Any, hint: Any) -> object:
    if get_origin(hint) is Literal:
        return choose(name, str(value).replace("-", "_"), get_args(hint))
    if hint is bool:
        if not isinstance(value, bool):
            raise UsageError(f"{name} is {value!r}, and must be true or false.")
        return value
    if not hasattr(hint, "__metadata__"):
        if not (isinstance(value, list) and all(type(each) in (int, str) for each in value)):
            raise UsageError(f"{name} is {value!r}, and must be a list of classes' names or numbers.")
        return tuple(value)
    number, (least, most) = get_args(hint)
    if type(value) not in (int, float) or not least <= value <= most or number(value) != value:
        raise UsageError(
            f"{name} is {value!r}, and must be a {'whole ' * (number is int)}number, {least:g} to {most:g}."
        )
    return number(value)


def _derived(values: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """The defaults that follow from other keys."""
    found = {"high_hz": values.get("sample_rate", 0) / 2} | (
        {"coefficients": values["bands"]} if kind is FloatRecipe else {}
    )
    if length := values.get("frame_length", values.get("fft_length")):
        found |= {"frame_length": length, "fft_length": 1 << (length - 1).bit_length()}
        found |= {"hop_length": max(length // 2, 1)} if values["convention"] == "torchaudio" else {}
    return found


def _complete(kind: type[Kind], values: Mapping[str, Any], name: str) -> Kind:
    needed = (each.name for each in fields(kind) if each.default is each.default_factory is MISSING)
    if missing := [key for key in needed if key not in values]:
        raise UsageError(f"{name} lacks {', '.join(missing)}.")
    return kind(**values)


def _fault(recipe: Recipe) -> str | None:
    """What is wrong between the keys."""
    length, nyquist = recipe.fft_length, recipe.sample_rate / 2
    if length % 2 or length < recipe.frame_length:
        return f"fft_length is {length}, and must be even and at least the frame_length of {recipe.frame_length}"
    has_bands = not isinstance(recipe, FloatRecipe) or recipe.features != "spectrogram"
    if has_bands and not recipe.low_hz < recipe.high_hz <= nyquist:
        return f"the bands go from {recipe.low_hz:g} to {recipe.high_hz:g} Hz, and must rise within 0 to {nyquist:g} Hz"
    if not isinstance(recipe, FloatRecipe):
        is_usable = length >= LEAST_FIXED_FFT and length & (length - 1) == 0
        return None if is_usable else f"fft_length is {length}, and must be a power of 2 from {LEAST_FIXED_FFT} on"
    if recipe.features == "mfcc" and recipe.coefficients > recipe.bands:
        return f"there are {recipe.coefficients} coefficients, and only {recipe.bands} bands"
    if recipe.log != "none" and max(recipe.log_offset, recipe.log_floor) < 1e-37:
        return "silence has no logarithm, so log_offset or log_floor must be above 0"
    return None
