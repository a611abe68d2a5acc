import json

import numpy as np
import pytest
from PIL import Image
from sklearn import datasets, metrics

import mcucc
from mcucc.verify.accuracy.tasks import task_of
from support import Net, litert, tflm
from support.programs import DIGITS, EXAMPLE, REPOSITORY

NAMES = (EXAMPLE / "labels.txt").read_text().split()


@pytest.fixture(scope="module")
def digits():
    """Pixels that are noisy enough to cause mistakes, their labels, and TFLM's answers."""
    images, labels = datasets.load_digits(return_X_y=True)
    noise = np.random.default_rng(0).normal(0, 130, (60, 8, 8))
    pixels = np.clip(images[:60].reshape(-1, 8, 8) * 16 + noise, 0, 255).astype(np.uint8)
    (scores,) = tflm(DIGITS.read_bytes(), [(pixels.astype(int) - 128).astype(np.int8).reshape(-1, 1, 8, 8, 1)])
    predicted = scores.reshape(60, -1).argmax(axis=1)
    assert 20 < (predicted == labels[:60]).sum() < 58
    return pixels, labels[:60], predicted


@pytest.mark.parametrize("where", [[], ["--board", "stm32", "--qemu"]], ids=["host", "qemu"])
def test_the_figures_are_those_of_tflm(command, digits, tmp_path, where):
    pixels, labels, predicted = digits
    np.savez(tmp_path / "test.npz", in0=pixels / 255, labels=labels)
    done = command("evaluate", DIGITS, "--data", tmp_path / "test.npz", "--json", "--min-accuracy", "99.5%", *where)
    found = json.loads(done.out)
    assert done.status == 1 and "--min-accuracy is 99.5%" in done.err
    assert (found["samples"], found["accuracy"]) == (60, pytest.approx(100 * np.mean(predicted == labels)))
    assert found["confusion"] == metrics.confusion_matrix(labels, predicted).tolist()
    precision, recall, *_ = metrics.precision_recall_fscore_support(labels, predicted, zero_division=0)
    assert [each["recall"] for each in found["classes"]] == pytest.approx(100 * recall)
    assert [each["precision"] or 0 for each in found["classes"]] == pytest.approx(100 * precision)


def test_a_folder_for_each_class(command, digits, tmp_path):
    pixels, labels, predicted = digits
    names = ["<b>zero", *NAMES[1:]]
    for index, (image, label) in enumerate(zip(pixels, labels, strict=True)):
        (folder := tmp_path / "test" / names[label].upper()).mkdir(exist_ok=True, parents=True)
        Image.fromarray(image).save(folder / f"{index}.png")
    (tmp_path / "names.txt").write_text("\n".join(names))
    options = ["--labels", tmp_path / "names.txt", "--min-accuracy", "30", "--html", tmp_path / "page.html"]
    done = command("evaluate", DIGITS, "--data", tmp_path / "test", *options)
    assert done.status == 0 and f"({(predicted == labels).sum()} of 60)" in done.out and "--pixels 0..1" in done.err
    page, wrong = (tmp_path / "page.html").read_text(), np.flatnonzero(predicted != labels)[0]
    assert "&lt;b&gt;zero" in page and "<b>" not in page and f"/{wrong}.png" in page


def test_a_regression():
    net = Net()
    net.filtered("FULLY_CONNECTED", net.input("float32", (1, 8)), (2, 8))
    inputs, targets = np.float32(net.rng.normal(size=(5, 1, 8))), net.rng.normal(size=(5, 2))
    errors = np.abs(tflm(net.file(), [inputs])[0][:, 0] - targets)
    found = mcucc.evaluate(net.file(), inputs, targets)
    assert (found.mean_error, found.max_error) == pytest.approx((errors.mean(), errors.max()), rel=1e-5)
    assert found.accuracy is None and "on average" in str(found) and "on average" in found.as_html()
    with pytest.raises(mcucc.UsageError, match="needs classes"):
        mcucc.evaluate(net.file(), inputs, targets, min_accuracy=50)


@pytest.mark.parametrize("is_named_alike", [True, False])
def test_against_finds_the_layer_that_loses_most(is_named_alike):
    """Inside, the original has its channels first, as a model from PyTorch does, and all its sizes are alike."""
    original, coarse = Net(), Net()
    first, last = original.input("float32", (1, 4, 4, 4)), coarse.input("int8", (1, 4, 4, 4), 1 / 127, 0)
    first = original.add("TRANSPOSE", first, [0, 3, 1, 2])
    for index, scale in enumerate([1 / 127, 1 / 3, 1 / 127]):
        first = original.add("RELU", first)
        last = coarse.add("RELU", last, like=coarse.tensor("int8", (), scale, 0))
        first.name, last.name = f"relu {index}", f"relu {index}" if is_named_alike else ""
    original.add("TRANSPOSE", first, [0, 2, 3, 1])
    real = np.float32(original.rng.uniform(-1, 1, (20, 1, 4, 4, 4)))
    found = mcucc.evaluate(coarse.file(), real, against=original.file())

    (wanted,) = litert(original.file(), [real])
    actual = tflm(coarse.file(), [np.int8(np.rint(real * 127))])[0] / 127
    assert found.snr_db == pytest.approx(10 * np.log10((wanted**2).sum() / ((actual - wanted) ** 2).sum()), abs=1e-3)
    assert found.agreement == pytest.approx(100 * np.mean(actual.argmax(-1) == wanted.argmax(-1)))
    worst = found.layers[0]
    assert (worst.operator, len(found.layers)) == ("RELU #1", 3) and worst.input_snr_db > 40 > 20 > worst.snr_db
    assert "RELU #1" in str(found) and "RELU #1" in found.as_html() and json.dumps(found.as_json(), allow_nan=False)


def test_against_takes_out_the_gains_of_equalised_channels():
    nets, gains = (Net(), Net()), (np.float32([1, 1, 1]), np.float32([0.25, 1, 8]))
    for net, gain in zip(nets, gains, strict=True):
        scaled = net.add("MUL", net.input("float32", (1, 9, 3)), net.constant(gain))
        net.add("DIV", scaled, net.constant(gain))
    found = mcucc.evaluate(nets[1].file(), np.float32(net.rng.normal(size=(2, 27))), against=nets[0].file())
    assert len(found.layers) == 2 and min(layer.snr_db for layer in found.layers) > 100


def test_against_does_not_blame_clipping_that_a_sigmoid_ignores():
    original, clipped = Net(), Net()
    for net in (original, clipped):
        x = net.input("float32", (1, 32))
        x = net.add("MINIMUM", x, net.constant(np.float32(10 if net is clipped else 1000)))
        net.add("LOGISTIC", x)
    real = np.float32(net.rng.uniform(-100, 100, (4, 32)))
    found = mcucc.evaluate(clipped.file(), real, against=original.file())
    assert len(found.layers) == 2 and min(layer.snr_db for layer in found.layers) > 80


def test_against_with_onnx_models():
    quantised, original = (
        REPOSITORY / f"tests/converted/models/mobile_block_{each}.onnx" for each in ("qdq", "dynamo")
    )
    with np.load(original.with_suffix(".npz")) as recorded:
        inputs, wanted = recorded["in0"], recorded["out0"]
    found = mcucc.evaluate(quantised, inputs, against=original, channels_last=True)
    noise = mcucc.run(quantised, inputs).outputs[0] - wanted
    assert found.snr_db == pytest.approx(10 * np.log10((wanted**2).sum() / (noise**2).sum()), abs=0.01)
    assert len(found.layers) > 3 and all(20 < layer.snr_db < 60 for layer in found.layers)


SCORES = np.float32([[0.1, 0.2, 0.7], [0.5, 0.5, 0]])


@pytest.mark.parametrize(
    ("outputs", "labels", "folders", "names", "classes"),
    [
        (SCORES, [[2], [0]], (), (), [2, 0]),
        (SCORES, [["2.0"], ["0"]], (), (), [2, 0]),
        (SCORES, [[0, 0, 1], [1, 0, 0]], (), (), [2, 0]),
        (SCORES, [[b"owl"], [b"cat"]], ("cat", "dog", "owl"), (), [2, 0]),
        (SCORES, [["Ant"], ["owl"]], (), ("owl", "cat", "ant"), [2, 0]),
        (SCORES, [[7], [3]], (), ("3", "5", "7"), [2, 0]),
        (SCORES.T[None], [[2, 0]], (), (), [2, 0]),
        (np.float32([[0.6], [0.4]]), [["on"], ["off"]], (), (), [1, 0]),
        (np.float32([[0.4], [-2]]), [[1], [0]], (), (), [1, 0]),
        (np.int64([[4], [0]]), [[4], [0]], (), (), [4, 0]),
    ],
)
def test_what_labels_mean(outputs, labels, folders, names, classes):
    task = task_of(Net().tensor(outputs.dtype, (1, *outputs.shape[1:])), np.array(labels), folders, names)
    assert task.expected.ravel().tolist() == classes
    assert task.predictions(list(map(task.reduced, outputs))).ravel().tolist() == classes


@pytest.mark.parametrize(
    ("targets", "options", "words"),
    [
        (None, {}, "has no labels"),
        ([1, 2, 3], {}, "2 samples"),
        ([1, 10], {}, "Number them from 0"),
        (["one", "ten"], {"labels": NAMES}, "'ten', and the model's are 'zero'"),
        ([[1, 2], [3, 4]], {}, "do not suit"),
        ([1, np.nan], {}, "NaN"),
        ([1, 2], {"output_index": 1}, "--output-index"),
    ],
)
def test_labels_that_do_not_suit_the_model(targets, options, words):
    with pytest.raises(mcucc.UsageError, match=words):
        mcucc.evaluate(DIGITS, np.zeros((2, 64)), targets and np.array(targets), **options)
