import json

import pytest

import mcucc
from mcucc.formats.tflite.attachments import append_zip
from support.models import dense
from support.programs import on_host

MODEL = dense().file()
NAMES = ("cat", "dog, large", "Möwe")
TEXT = "cat\ndog, large\nMöwe"

SAVED = {
    "plain": TEXT.encode(),
    "blank lines at the end": (TEXT + "\n\n \n").encode(),
    "Notepad": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": (TEXT + "\n").replace("\n", "\r\n").encode("utf-16"),
    "old Mac": TEXT.replace("\n", "\r").encode(),
    "stray spaces": " cat \ndog, large\t\nMöwe ".encode(),
    "Teachable Machine": "0 cat\n1 dog, large\n2 Möwe\n".encode(),
    "a column of a spreadsheet": 'cat\r\n"dog, large"\r\nMöwe\r\n'.encode(),
    "two columns, unsorted": '2,Möwe\n0,cat\n1,"dog, large"\n'.encode(),
    "all in quotes": '"0","cat"\n"1","dog, large"\n"2","Möwe"\n'.encode(),
    "an empty third column": '0,cat,\n1,"dog, large",\n2,Möwe,\n,,\n'.encode(),
    "an empty second column": 'cat,\n"dog, large",\nMöwe,\n'.encode(),
    "numbers last": 'cat,0\nMöwe,2\n"dog, large",1\n'.encode(),
    "counted from 1": "1 cat\n2 dog, large\n3 Möwe\n".encode(),
    "semicolons": "sep=;\nMy classes;\n;\nname;id\ncat;1\ndog, large;2\nMöwe;3\n".encode(),
    "colons": "0: cat\n1: dog, large\n2: Möwe\n".encode(),
    "pandas": ',0\n0,cat\n1,"dog, large"\n2,Möwe\n'.encode(),
    "YAMNet": 'index,mid,display_name\n0,/m/1,cat\n1,/m/2,"dog, large"\n2,/m/3,Möwe\n'.encode(),
    "one row": 'cat, "dog, large",Möwe\n'.encode(),
    "JSON list": json.dumps(NAMES, indent=1).encode(),
    "class_indices": json.dumps({"Möwe": 2, "cat": 0, "dog, large": 1}).encode(),
    "id2label": json.dumps(dict(enumerate(NAMES))).encode(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "my labels").write_bytes(content)
    assert mcucc.build(MODEL, labels=tmp_path / "my labels").program.labels == NAMES


@pytest.mark.parametrize(
    "names",
    [
        ("0", "1", "2"),
        ("[noise]", "{x}", "go"),
        ("1 cent", "2 cents", "5 cents"),
        ("Class 1", "Class 2", "Class 3"),
        ("no coin", "1 cent", "2 cents"),
    ],
)
def test_names_that_look_like_syntax(tmp_path, names):
    (tmp_path / "labels.txt").write_text("\n".join(names))
    assert mcucc.build(MODEL, labels=str(tmp_path / "labels.txt")).program.labels == names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"", "no class names"),
        (TEXT.encode("latin-1"), "not UTF-8"),
        (b"cat\ndog\n", "2 names, and the model has 3 classes"),
        (b"cat\n\ndog\nowl", "4 names, 1 of them blank"),
        (b"0,cat\n1,dog\n1,owl", "each number once"),
        (b"['cat', 'dog', 'owl']", "JSON list"),
        (b'{"cat": 1, "dog": 2, "owl": 3}', "from 0 on"),
        (b"cat\ndog\n" + b"o" * 5000, "4,095 bytes"),
        (b"a\n" * (3 << 20), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_fault(tmp_path, content, message):
    if content is not None:
        (tmp_path / "labels.txt").write_bytes(content)
    with pytest.raises(mcucc.UsageError, match=message):
        mcucc.build(MODEL, tmp_path / "out", labels=tmp_path / "labels.txt")
    assert not (tmp_path / "out").exists()


def test_attached_labels_serve_unless_others_are_given():
    model = append_zip(MODEL, {"labels.txt": b"a\nb\nc\n"})
    assert '"b"' in mcucc.build(model).files["src/model_labels.c"]
    assert mcucc.build(model, labels=NAMES).program.labels == NAMES
    assert "2 names" in mcucc.build(append_zip(MODEL, {"labels.txt": b"a\nb\n"})).notes[0]


def test_labels_stay_text_in_c(tmp_path):
    names = ['*/ "%s" ??/ \\', "two\nlines \x017", "<script>日本"]
    mcucc.build(MODEL, tmp_path, name="net", labels=names)
    main = 'int main(void) { for (int i = -1; i <= NET_LABEL_COUNT; i++) printf("%s|", net_label(i)); }'
    assert on_host(tmp_path, main).split("|") == ["", *names, "", ""]
