"""Has eSpeak NG say the wake word and other things in many voices. It stands in for recordings of your own.

    python synthesize.py FOLDER

It writes clips into FOLDER/recordings, and FOLDER/speech.wav with its labels, in a voice that the clips do not have.
"""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE, WAKE_WORD, CLIPS = 16000, "hey robot", 250
VOICES = [f"{accent}+{who}" for accent in ("en-us", "en-gb", "en-029") for who in ("m1", "m3", "m7", "f1", "f2", "f4")]
OTHER_WORDS = """hey hello robot rabbit robin about okay they say today stop go yes no left right please open close the
a door light window music play turn on off what time is it where are you morning good night one two three seven water
coffee boat row remote report orbit maybe later again thank very much weather tomorrow kitchen table"""
SPEECH = ["good morning", WAKE_WORD, "the rabbit is in the garden", "hey there", WAKE_WORD, "switch the lamp off"]


def say(text, voice, speed=165, pitch=50):
    command = ["espeak-ng", "--stdout", "-v", voice, "-s", str(speed), "-p", str(pitch), text]
    samples, rate = soundfile.read(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))
    return 0.7 * soxr.resample(np.trim_zeros(samples), rate, RATE)


def main(folder):
    rng = np.random.default_rng(0)
    for name, count in (("hey_robot", CLIPS), ("other", 2 * CLIPS)):
        (clips := folder / "recordings" / name).mkdir(parents=True, exist_ok=True)
        for index in range(count):
            text = " ".join(rng.choice(OTHER_WORDS.split(), rng.integers(1, 5))) if name == "other" else WAKE_WORD
            sound = say(text, rng.choice(VOICES), rng.integers(150, 210), rng.integers(25, 75))
            soundfile.write(clips / f"{index}.wav", sound, RATE)

    speech, labels = np.zeros(RATE // 2), []
    for text in SPEECH:
        start, speech = len(speech), np.append(speech, say(text, "en-us+m2"))
        labels += [f"{start / RATE:.2f}\t{len(speech) / RATE:.2f}\they_robot\n"] * (text == WAKE_WORD)
        speech = np.append(speech, np.zeros(RATE // 4))
    soundfile.write(folder / "speech.wav", speech + rng.normal(0, 0.003, len(speech)), RATE)
    (folder / "speech.txt").write_text("".join(labels))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
