import json
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import mcucc
from support import Net
from support.graphs import less, loop
from support.models import stateful, streamed
from support.programs import DIGITS

HOSTILE = '[bold]</div><script>document.title="run"</script>" onload="x \x1b[2J'


def saved(tmp_path, net):
    (tmp_path / "my model.tflite").write_bytes(net.file())
    return tmp_path / "my model.tflite"


def test_the_terminal_needs_no_compiler(command, monkeypatch):
    monkeypatch.setenv("PATH", "")
    done = command("inspect", DIGITS)
    assert done.status == 0 and "for cortex-m4 (assumed" in done.out
    assert re.search(r"Input 0 +pixels +int8 +\[1,8,8,1\] +0.003921569 +-128", done.out)
    assert re.search(r"0 +CONV_2D #0 +int8\[1,8,8,1\] +int8\[1,6,6,16\] +\w+ +5,184 ", done.out)
    assert "Peak: " in done.out and "too little" not in done.out
    assert "assumed" not in command("inspect", DIGITS, "--board", "microbit").out


@pytest.mark.parametrize("options", [{}, {"cpu": "cortex-m0plus", "optimize": "ram"}])
@pytest.mark.parametrize("net", [streamed, stateful])
def test_json_agrees_with_the_header(command, tmp_path, net, options):
    model = saved(tmp_path, net())
    report = json.loads(command("inspect", model, "--json", *(f"--{k}={v}" for k, v in options.items())).out)
    header = mcucc.build(model, **{"cpu": "cortex-m4"} | options).files["src/model.h"]
    sizes = {key: int(value) for key, value in re.findall(r"#define MODEL_(\w+) (\d+)\b", header)}
    assert (report["arena_bytes"], report["state_bytes"]) == (sizes["ARENA_SIZE"], sizes["STATE_SIZE"])
    assert len(report["layers"]) == sizes["LAYER_COUNT"]
    assert sum(layer["weight_bytes"] for layer in report["layers"]) == report["weight_bytes"]
    assert (
        0.8 * report["arena_bytes"] <= max(layer["live_bytes"] for layer in report["layers"]) <= report["arena_bytes"]
    )
    assert report["macs"] == {streamed: 24 * 6 * 16 * (9 + 9 + 16) + 64, stateful: 6 * 48}[net]


def test_what_became_of_each_operator():
    net = Net()
    source = net.input("float32", (1, 4, 4, 2))
    image = net.add("RELU", net.filtered("CONV_2D", source, (3, 1, 1, 2)))
    net.add("TANH", source)
    net.outputs = [net.add("RESHAPE", image, [48])]
    report = mcucc.inspect(net.file())
    assert (report.fused, report.removed, report.views) == ((("CONV_2D #0", "RELU #1"),), ("TANH #2",), ("RESHAPE #3",))


@pytest.mark.parametrize("is_known", [True, False])
def test_a_loop_counts_for_each_trip(is_known):
    def body(net, count, values):
        one_more = net.add("ADD", count, np.int32(1))
        return one_more, net.filtered("FULLY_CONNECTED", values, (8, 8))

    net = Net()
    start = net.constant(0) if is_known else net.input("int32", ())
    loop(net, [start, net.input("float32", (1, 8))], lambda net, count, _: less(net, count, net.constant(50)), body)
    report = mcucc.inspect(net.file())
    (product,) = [layer for layer in report.layers if layer.macs]
    assert (report.macs, product.calls) == ((50 * 64, 50) if is_known else (64, None))
    assert ("counted 50 times" if is_known else "Counted once") in str(report)


def test_which_boards_fit():
    net = Net()
    net.filtered("FULLY_CONNECTED", net.input("int8", (1, 1000)), (280, 1000))
    lacks = {board.name: board.lacks for board in mcucc.inspect(net.file()).boards}
    assert (lacks["microbit"], lacks["stm32"]) == ("flash", None)
    net = Net()
    net.add("TANH", net.input("float32", (25_000,)))
    lacks = {board.name: board.lacks for board in mcucc.inspect(net.file()).boards}
    assert (lacks["nucleo-f401re"], lacks["stm32"]) == ("RAM", None)


def test_weights_that_the_named_board_cannot_hold(command, tmp_path):
    (board := tmp_path / "tiny.toml").write_text('extends = "stm32"\nflash.size = "1K"\n')
    done = command("inspect", DIGITS, "--board", board)
    assert done.status == 1 and "bytes of flash, and tiny has 1,024" in done.err and "CONV_2D #0" in done.out


def test_a_refused_model_shows_what_it_can(command, tmp_path):
    net = Net()
    source = net.input("float32", (1, 6))
    source.name = HOSTILE
    net.add("UNIQUE", source, output=[net.tensor("float32", (6,)), net.tensor("int32", (6,))])
    net.add("Mystery", source, output=net.tensor("float32", (1, 6)))
    done = command("inspect", saved(tmp_path, net), "--html", tmp_path / "page.html")
    assert done.status == 1 and "UNIQUE" in done.err and "Mystery" in done.err
    assert "[bold]" in done.out and "\x1b" not in done.out and "Mystery #1" in done.out
    assert "Mystery" in (tmp_path / "page.html").read_text()
    report = json.loads(command("inspect", saved(tmp_path, net), "--json").out)
    assert len(report["reasons"]) == 2 and report["arena_bytes"] is None


def test_a_model_over_both_budgets(command):
    done = command("inspect", DIGITS, "--max-ram", "100", "--max-flash", "1k")
    assert done.status == 1 and "CONV_2D #0" in done.out and "may have 100" in done.err and "allows 1,024" in done.err


def test_the_page_never_replaces_the_model(command, tmp_path):
    model = saved(tmp_path, stateful())
    assert command("inspect", model, "--html", model).status == 2 and model.read_bytes() == stateful().file()


def test_the_page_in_a_browser(command, tmp_path):
    net = streamed()
    net.inputs[0].name = HOSTILE
    model = saved(tmp_path, net)
    report = json.loads(command("inspect", model, "--optimize", "ram", "--json", "--html", tmp_path / "page.html").out)
    browser_path = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        page = playwright.chromium.launch(executable_path=browser_path, args=offline).new_page()
        trouble = []
        for event in ("request", "console", "pageerror"):
            page.on(event, lambda each: trouble.append(each))
        page.set_viewport_size({"width": 1200, "height": 1200})
        page.set_content((tmp_path / "page.html").read_text())

        arena = page.locator("#arena").bounding_box()
        for buffer in report["buffers"]:
            time = (buffer["first"] + buffer["last"] + 1) / 2 / len(report["layers"])
            address = (buffer["offset"] + buffer["nbytes"] / 2) / report["arena_bytes"]
            page.mouse.move(arena["x"] + time * arena["width"], arena["y"] + (1 - address) * arena["height"])
            assert buffer["name"] in page.locator("#tip").text_content()
        page.mouse.move(0, 0)
        assert not page.locator("#tip").is_visible()

        widths = [bar.bounding_box()["width"] for bar in page.locator(".bar").all()]
        cycles = [layer["estimated_cycles"] for layer in report["layers"]]
        assert widths == pytest.approx([max(widths) * each / max(cycles) for each in cycles], abs=1.1)
        assert HOSTILE in page.locator("#ports").text_content()
        assert page.title() == "my model.tflite: mcucc inspect" and not trouble
