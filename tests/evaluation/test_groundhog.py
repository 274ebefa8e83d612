import json
import shutil

import pytest
from PIL import Image

from indexer.errors import InputError
from indexer.video.sources import open_source
from keyobj_search.evaluation.groundhog_data import OBJECTS, find_layout, read_labels
from tests.evaluation.stand_in import frame
from tests.films import write_film

HEADER = "object,keyframe,time,x0,y0,x1,y1"
SHOTS = (0, 8), (None, 2), (5, 8), (1, 3)
"""The object, and the number of keyframes."""
FRAMES = [
    (shot, thing, *frame(shot, n, thing)) for shot, (thing, count) in enumerate(SHOTS) for n in range(count)
]


@pytest.fixture
def data(tmp_path):
    (tmp_path / "mine/keyframes").mkdir(parents=True)
    for number, (_, _, picture, _) in enumerate(FRAMES):
        Image.fromarray(picture).save(tmp_path / f"mine/keyframes/{number:04}.png")
    return tmp_path / "mine"


def read(data, text, encoding="utf-8"):
    (data / "labels.csv").write_bytes(text.encode(encoding))
    with open_source(data / "keyframes") as source:
        return read_labels(data / "labels.csv", source)


def test_from_templates_to_the_table_on_a_folder_of_keyframes(data, cheap_paper, evaluate):
    command = "groundhog-day", "--data", data, "--config", cheap_paper
    for _ in range(2):
        status, _, complaint = evaluate(*command)
        assert (status, complaint.count("\n")) == (1, 1)
        assert "shots.csv" in complaint and "labels.csv" in complaint
    template = (data / "shots.csv").read_text(encoding="utf-8-sig").splitlines()
    shots = [f"{line}{one[0]}" for line, one in zip(template[1:], FRAMES, strict=True)]
    (data / "shots.csv").write_text("\n".join([template[0], *shots]))
    with (data / "labels.csv").open("a") as file:
        for number, (_, thing, _, box) in enumerate(FRAMES):
            if box:
                print(OBJECTS[thing], f"{number:04}.png", "", *box, sep=",", file=file)

    status, output, warning = evaluate(*command, "--report", data / "report")
    assert status == 0
    for expected in (
        "Keyframes: 21 here, 5,640 in the paper",
        "Shots: 4 here, 752 in the paper",
        "Phil sign: no labels",
        "Black clock, shots of at least 8 keyframes: 0 here, 8 in the paper",
    ):
        assert expected in output and expected in warning
    rows = [line.split() for line in output.splitlines()]
    assert ["Phil", "sign", "0", "/", "9", "-", "/", "6.51", "-", "/", "23.18", "-", "/", "5.43"] in rows
    assert ["100%", "1.00", "0.80"] in rows
    assert "groundhog" not in (output + (data / "report/report.html").read_text(encoding="utf-8")).lower()


def test_a_film_with_json_labels_and_no_shot_list(data, cheap_paper, evaluate):
    shutil.rmtree(data / "keyframes")
    write_film(data / "film.mkv", [one[2] for one in FRAMES for _ in range(5)], fps=5)
    labels = [
        {
            "object": OBJECTS[thing],
            "time": f"0:{second:02}",
            **dict(zip(("x0", "y0", "x1", "y1"), box, strict=True)),
        }
        for second, (_, thing, _, box) in enumerate(FRAMES)
        if box
    ]
    (data / "labels.json").write_text(json.dumps(labels))
    figures = json.loads(evaluate("groundhog-day", "--data", data, "--config", cheap_paper, "--json")[1])
    assert figures["selection"]["shots_by_object"] == {"Red clock": 1, "Microphone": 1}
    assert figures["selection"]["recall_of_all_proposals"] == 1
    assert figures["printed_in_the_paper"]["recall_by_ratio"]["0.1"] == 0.74
    assert "Shots: 4 here, 752 in the paper." in figures["differences"]


def test_a_new_folder_gets_a_template_and_filled_labels_are_never_overwritten(tmp_path):
    with pytest.raises(InputError, match=r"add the film.*fill in labels\.csv"):
        find_layout(tmp_path / "new")
    labels = tmp_path / "new/labels.csv"
    assert labels.read_text(encoding="utf-8-sig").splitlines() == [
        HEADER,
        *(f"{one},,,,,," for one in OBJECTS),
    ]
    labels.write_text(filled := f"{HEADER}\nRed clock,,1,2,3,40,50")
    with pytest.raises(InputError, match=r"add the film[^;]*$"):
        find_layout(tmp_path / "new")
    assert labels.read_text() == filled


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"{HEADER}\r\nRed clock,0003.png,,1.5,2,30,40\r\n,,,,,,\r\n", "utf-8-sig"),
        ("My labels;;;\n\nObject;Keyframe;Left;Top;Right;Bottom\nred CLOCK ;3;1,5;2;30;40\n", "utf-8"),
        ('x0\ty0\tx1\ty1\tFile\tName\tNote\n1.5\t2\t30\t40\tC:\\k\\0003.png\tred_clock\t"a\nb"\n', "utf-16"),
    ],
)
def test_labels_as_spreadsheets_save_them(data, text, encoding):
    assert read(data, text, encoding)["Red clock"] == [(3, 1.5, 2, 30, 40)]


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("Blue clock,0003.png,,1,2,30,40", "Write one of: Red clock"),
        ("Red clock,0099.png,,1,2,30,40", "Name a picture"),
        ("Red clock,,3,1,2,30,40", "has no keyframe"),
        ("Red clock,0003.png,,1,2,30,", "has no y1"),
        ("Red clock,0003.png,,1,2,300,40", "not a box in the 160 x 112 frame"),
        ("Red clock,0003.png,,0.1,0.2,0.5,0.6", "in pixels"),
    ],
)
def test_a_bad_label_is_refused_with_its_line(data, row, complaint):
    with pytest.raises(InputError, match=f"line 2.*{complaint}"):
        read(data, f"{HEADER}\n{row}\n")
