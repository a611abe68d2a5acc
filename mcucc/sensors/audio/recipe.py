"""How features are made of sound. The fields are the keys of a TOML file, and docs/reference/audio.md explains each."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple, TypeAlias


class Limits(NamedTuple):
    least: float
    most: float


MOST_FRAMES = 100_000
Length: TypeAlias = Annotated[int, Limits(1, 16384)]
Count: TypeAlias = Annotated[int, Limits(1, 1024)]
Share: TypeAlias = Annotated[float, Limits(0, 1)]
Size: TypeAlias = Annotated[float, Limits(0, 1e6)]
Milliseconds: TypeAlias = Annotated[float, Limits(0, 60_000)]
FIXED_POINT = ("tflm", "microfrontend")


@dataclass(frozen=True, kw_only=True)
class DetectorRecipe:
    threshold: Annotated[float, Limits(0.001, 1)] = 0.8
    smoothing_ms: Milliseconds = 300
    pause_ms: Milliseconds = 1000
    background: tuple[int | str, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What every convention has."""

    convention: Literal["librosa", "torchaudio", "tf.signal", "tflm", "microfrontend"]
    sample_rate: Annotated[int, Limits(1000, 384_000)]
    frame_length: Length
    hop_length: Length
    fft_length: Length
    bands: Count
    low_hz: Size = 0
    high_hz: Size
    frames: Annotated[int, Limits(0, MOST_FRAMES)] = 0
    """0 leaves it to the model, and likewise the next."""
    hops_per_run: Annotated[int, Limits(0, MOST_FRAMES)] = 0
    layout: Literal["frames_first", "features_first"] = "frames_first"
    padding: Literal["none", "zeros", "reflect", "end"] = "none"
    detector: DetectorRecipe = field(default_factory=DetectorRecipe)

    @property
    def width(self) -> int:
        """The features of one frame."""
        return self.bands

    @property
    def span(self) -> int:
        """The samples that one frame takes up."""
        return self.frame_length


@dataclass(frozen=True, kw_only=True)
class FixedRecipe(Recipe):
    even_smoothing: Share = 0.025
    odd_smoothing: Share = 0.06
    min_signal_remaining: Share = 0.05
    pcan: bool = True
    pcan_strength: Share = 0.95
    pcan_offset: Annotated[float, Limits(1, 1e6)] = 80


@dataclass(frozen=True, kw_only=True)
class FloatRecipe(Recipe):
    features: Literal["spectrogram", "log_mel", "mfcc"]
    normalize: Literal["none", "max", "abs"] = "none"
    gain: Annotated[float, Limits(1e-6, 1e6)] = 1
    window: Literal["hann", "hamming", "rectangular"] = "hann"
    power: Annotated[int, Limits(1, 2)] = 1
    mel_scale: Literal["htk", "slaney"] = "htk"
    mel_norm: Literal["none", "slaney"] = "none"
    log: Literal["none", "natural", "decibels"] = "natural"
    log_offset: Size = 0
    log_floor: Size = 0
    top_db: Size = 0
    reference: Literal["one", "max"] = "one"
    coefficients: Count
    mean: Annotated[float, Limits(-1e6, 1e6)] = 0
    deviation: Annotated[float, Limits(1e-6, 1e6)] = 1

    @property
    def width(self) -> int:
        widths = {"spectrogram": self.fft_length // 2 + 1, "log_mel": self.bands, "mfcc": self.coefficients}
        return widths[self.features]

    @property
    def span(self) -> int:
        """librosa and torchaudio put a shorter window in the middle of the FFT's length."""
        return self.frame_length if self.convention == "tf.signal" else self.fft_length
