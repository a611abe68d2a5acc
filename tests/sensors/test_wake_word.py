"""The word detector and `push_audio`, with the example's model and recording."""

import json
import shutil

import numpy as np
import pytest
import soundfile

import mcucc
from support.programs import REPOSITORY, SEMIHOSTED, STARTUP, call, in_qemu, on_host, sources

EXAMPLE = REPOSITORY / "examples/wake_word"
MODEL = EXAMPLE / "wake_word.tflite"
OPTIONS = {"audio": EXAMPLE / "audio.toml", "labels": EXAMPLE / "labels.txt"}
ARGUMENTS = [MODEL, "--audio", OPTIONS["audio"], "--labels", OPTIONS["labels"]]
SPOKEN = np.loadtxt(EXAMPLE / "speech.txt", usecols=(0, 1))

IN_BLOCKS = """
static net_arena_t arena;
static net_state_t state;
static int16_t sound[200000];

int main(void) {
    const size_t sizes[] = {sizeof sound / 2, 1, 7, 320, 321, 5000};
    const size_t length = fread(sound, 2, sizes[0], fopen("sound.pcm", "rb"));
    for (int way = 0; way < 6; way++) {
        net_audio_t audio = {{0}, 0};
        net_reset(&state);
        for (size_t at = 0; at < length; at += sizes[way]) {
            const int16_t *pcm = sound + at;
            size_t count = length - at < sizes[way] ? length - at : sizes[way];
            while (net_push_audio(&arena, &state, &audio, &pcm, &count) == 0) {
                printf("%d %d %d ", (int)(pcm - sound), net_output_0(&arena)[0], net_word(&arena));
            }
            assert(count == 0);
        }
        printf("\\n");
    }
    return 0;
}"""


def words_by_numpy(scores, threshold, runs, pause):
    """The runs at which the mean of the last `runs` scores has newly reached the threshold."""
    is_above = np.convolve(scores, np.ones(runs))[: len(scores)] >= threshold * runs
    found, is_reported = [], False
    for at, above in enumerate(is_above):
        is_reported &= above
        if above and not is_reported and (not found or at > found[-1] + pause):
            found.append(at)
            is_reported = True
    return found


def test_the_example_hears_each_word_once_in_qemu(tmp_path):
    mcucc.build(MODEL, tmp_path, cpu="cortex-m4", name="wake", **OPTIONS)
    shutil.copy(EXAMPLE / "speech.wav", tmp_path)
    flags = ["-mcpu=cortex-m4", "-mfloat-abi=hard", "-O2", "-Isrc", *SEMIHOSTED]
    call(tmp_path, "arm-none-eabi-gcc", *flags, EXAMPLE / "main.c", STARTUP, *sources(tmp_path), "-o", "wake.elf")
    assert in_qemu(tmp_path, "wake.elf").splitlines() == ["Heard hey_robot"] * len(SPOKEN)
    assert len((EXAMPLE / "main.c").read_text().splitlines()) < 30


def test_results_do_not_depend_on_the_blocks(tmp_path):
    mcucc.build(MODEL, tmp_path, name="net", **OPTIONS)
    soundfile.read(EXAMPLE / "speech.wav", dtype="int16")[0].tofile(tmp_path / "sound.pcm")
    whole, *others = on_host(tmp_path, IN_BLOCKS).splitlines()
    assert others == [whole] * 5
    samples, _, words = np.array(whole.split(), int).reshape(-1, 3).T
    np.testing.assert_array_equal(samples, 50 * 320 + 640 * np.arange(len(samples)))
    seconds = samples[words == 0] / 16000
    assert len(seconds) == len(SPOKEN) and np.all((SPOKEN[:, 0] < seconds) & (seconds < SPOKEN[:, 1] + 0.5))


@pytest.mark.parametrize(
    ("threshold", "smoothing_ms", "pause_ms"), [(0.9, 120, 1000), (0.003, 40, 0), (0.1, 400, 6000)]
)
def test_the_detector_smooths_and_pauses(command, tmp_path, threshold, smoothing_ms, pause_ms):
    keys = f"[detector]\nthreshold = {threshold}\nsmoothing_ms = {smoothing_ms}\npause_ms = {pause_ms}\n"
    (tmp_path / "audio.toml").write_text(OPTIONS["audio"].read_text().partition("[detector]")[0] + keys)
    done = command("run", *ARGUMENTS, "--audio", tmp_path / "audio.toml", "--data", EXAMPLE / "speech.wav", "--json")
    frames = json.loads(done.out)["frames"]
    scores = [np.ravel(frame["outputs"][0])[0] for frame in frames]
    wanted = words_by_numpy(scores, threshold, smoothing_ms // 40, pause_ms // 40)
    assert wanted and [at for at, frame in enumerate(frames) if frame["word"]] == wanted


def test_evaluate_counts_misses_and_false_alarms(tmp_path):
    shutil.copy(EXAMPLE / "speech.wav", tmp_path)
    # The first word is labelled rightly, the second not at all, and a third that nobody said is added.
    (tmp_path / "speech.txt").write_bytes(b"\xef\xbb\xbf1,76\t2,78\they_robot\r\n\r\n4.0\t4.5\tHey_Robot\r\n")
    found = mcucc.evaluate(MODEL, tmp_path / "speech.wav", **OPTIONS)
    assert (found.words, found.misses, found.false_alarms) == (2, 1, 1)
    assert found.false_alarms_per_hour == pytest.approx(3600 / soundfile.info(tmp_path / "speech.wav").duration)


def test_verify_takes_a_recording_in_qemu(command):
    done = command("verify", *ARGUMENTS, "--board", "stm32", "--qemu", "--data", EXAMPLE / "speech.wav", "--frames", 3)
    assert done.status == 0 and "Passed" in done.out, done.err
