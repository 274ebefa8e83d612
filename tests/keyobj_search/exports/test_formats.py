"""Each format is read back by a parser that did not write it."""

import base64
import csv
import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import opentimelineio as otio
import pympi
import pytest
import webvtt
from PIL import Image

from indexer.errors import InputError
from keyobj_search import export
from keyobj_search.exports import FORMATS, tables

NTSC = 30000 / 1001
DROP_START = 58 * 30


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def frames_of(track):
    ranges = [clip.source_range for clip in track.find_clips()]
    return [(round(one.start_time.value), round(one.end_time_exclusive().value)) for one in ranges]


def test_csv_counts_from_the_files_own_timecode_and_drops_frames(shelf, tmp_path):
    hits = [shelf.hit(shelf.drop, 59, 61), shelf.hit(shelf.non_drop, 0, 60), shelf.hit(shelf.film, 23, 48)]
    rows = rows_of(*export(shelf.library, hits, tmp_path / "hits.CSV"))
    assert [(row["source_in"], row["source_out"], row["frames"]) for row in rows] == [
        ("00:00:59;29", "00:01:00;03", "2"),
        ("10:00:00:00", "10:00:02:00", "60"),
        ("00:00:00:23", "00:00:02:00", "25"),
    ]
    assert [row["reel"] for row in rows[:2]] == ["A001C003_R1AB", "take"]
    assert [row["video"] for row in rows] == [hit.video for hit in hits]


def test_csv_cells_are_never_formulas(shelf, tmp_path):
    (row,) = rows_of(
        *export(shelf.library, [shelf.hit(shelf.film, 0, 9)], tmp_path / "a.csv", title=shelf.awkward)
    )
    assert (row["object"], row["reel"]) == (f"'{shelf.awkward}", f"'{shelf.film.stem}")


def test_json_has_handles_that_stop_at_the_ends_of_the_video_and_whole_shots(shelf, tmp_path):
    def spans(**options):
        hits = [shelf.hit(shelf.broadcast, 10, 30), shelf.hit(shelf.broadcast, 100, 140, start=2.0, end=5.8)]
        (path,) = export(shelf.library, hits, tmp_path / "hits.json", **options)
        return [(hit["in"], hit["out"]) for hit in json.loads(path.read_text())["hits"]]

    assert spans() == [(0.4, 1.2), (4, 5.6)]
    assert spans(handles_s=1) == [(0, 2.2), (3, 6)]
    assert spans(whole_shot=True) == [(0, 6), (2, 5.8)]


def test_vtt_is_in_order_of_time_with_one_file_for_each_video(shelf, tmp_path):
    hits = [shelf.hit(shelf.drop, 90, 120), shelf.hit(shelf.film, 0, 24), shelf.hit(shelf.drop, 30, 60)]
    title = f"{shelf.awkward} -->\n\nnext"
    first, second = (
        webvtt.read(path) for path in export(shelf.library, hits, tmp_path / "a.vtt", title=title)
    )
    assert [(cue.start, cue.end) for cue in first] == [
        ("00:00:01.001", "00:00:02.002"),
        ("00:00:03.003", "00:00:04.004"),
    ]
    assert [cue.text for cue in second] == [f"{shelf.awkward} -->\\n\\nnext (90%)"]


def test_elan_moves_overlapping_events_to_another_tier(shelf, tmp_path):
    hits = [shelf.hit(shelf.broadcast, *frames) for frames in ((25, 50), (0, 30), (50, 75))]
    document = pympi.Elan.Eaf(
        *export(shelf.library, hits, tmp_path / "a.eaf", title=shelf.awkward), suppress_version_warning=True
    )
    label = f"{shelf.awkward} (90%)"
    assert {tier: document.get_annotation_data_for_tier(tier) for tier in document.get_tier_names()} == {
        shelf.awkward: [(0, 1200, label), (2000, 3000, label)],
        f"{shelf.awkward} 2": [(1000, 2000, label)],
    }
    assert [media["MEDIA_URL"] for media in document.media_descriptors] == [shelf.broadcast.as_uri()]


def test_otio_keeps_sound_in_step_across_a_silent_clip(shelf, tmp_path):
    hits = [shelf.hit(shelf.film, 24, 48), shelf.hit(shelf.drop, 59, 61)]
    (path,) = export(shelf.library, hits, tmp_path / "a.otio")
    picture, sound = otio.adapters.read_from_file(str(path)).tracks
    assert frames_of(picture) == [(24, 48), (DROP_START + 59, DROP_START + 61)]
    assert sound[1].range_in_parent() == picture[1].range_in_parent()
    plain = json.loads(path.read_text(encoding="utf-8"))["tracks"]["children"][0]["children"]
    assert [clip["media_references"]["DEFAULT_MEDIA"]["target_url"] for clip in plain] == [
        shelf.film.as_uri(),
        shelf.drop.as_uri(),
    ]
    assert [clip["source_range"]["duration"]["rate"] for clip in plain] == [24000 / 1001, NTSC]


def test_edl_has_reels_sound_and_both_ways_of_counting(shelf, tmp_path):
    hits = [shelf.hit(shelf.drop, 59, 61), shelf.hit(shelf.non_drop, 5, 35), shelf.hit(shelf.drop, 100, 130)]
    (path,) = export(shelf.library, hits, tmp_path / "a.edl", title="one\n002  two")
    picture, *sound = otio.adapters.read_from_file(str(path), rate=NTSC).tracks
    hour = 3600 * 30
    assert frames_of(picture) == [(1799, 1801), (10 * hour + 5, 10 * hour + 35), (1840, 1870)]
    assert [frames_of(track) for track in sound] == [[(1799, 1801), (1840, 1870)]] * 2
    assert [clip.metadata["cmx_3600"]["reel"] for clip in picture] == ["A001C003", "TAKE", "A001C003"]
    text = path.read_text()
    assert re.findall(r"FCM: (.*)", text) == ["DROP FRAME", "NON-DROP FRAME", "DROP FRAME"]
    assert "001  A001C003 AA/V  C        00:00:59;29 00:01:00;03 01:00:00;00 01:00:00;02\n" in text


def test_edls_are_split_by_frame_rate_and_at_999_events(shelf, tmp_path):
    hits = [shelf.hit(shelf.film, 1, 2), *[shelf.hit(shelf.phone, 0, 5)] * 1000]
    paths = export(shelf.library, hits, tmp_path / "a.edl")
    events = {
        path.name: len(re.findall(r"^\d{3}  ", path.read_text(encoding="utf-8"), re.M)) for path in paths
    }
    assert events == {"a-23.976fps.edl": 1, "a-25fps.edl": 998, "a-25fps-2.edl": 2}


def test_videos_of_one_name_get_reels_of_their_own_in_every_export(shelf, tmp_path):
    def reels(*paths):
        (path,) = export(shelf.library, [shelf.hit(path, 0, 5) for path in paths], tmp_path / "a.edl")
        return re.findall(r"^\d{3}  (\w{1,8}) ", path.read_text(), re.M)

    both = reels(shelf.phone, shelf.broadcast)
    assert len(set(both)) == 2
    assert reels(shelf.broadcast) == both[1:]


def test_final_cut_xml_has_reels_sizes_and_linked_sound(shelf, tmp_path):
    hits = [shelf.hit(shelf.drop, 59, 89), shelf.hit(shelf.film, 24, 48), shelf.hit(shelf.drop, 0, 10)]
    (path,) = export(shelf.library, hits, tmp_path / "a.xml", title=f"{shelf.awkward}\x1b")
    timeline = otio.adapters.read_from_file(str(path), "fcp_xml")
    assert timeline.name == f"{shelf.awkward}\\x1b"
    with_sound = [(DROP_START + 59, DROP_START + 89), (DROP_START, DROP_START + 10)]
    assert frames_of(timeline.video_tracks()[0]) == [with_sound[0], (24, 48), with_sound[1]]
    assert [frames_of(track) for track in timeline.audio_tracks()] == [with_sound] * 2
    tree = ElementTree.parse(path)
    items = tree.findall(".//video/track/clipitem")
    assert [(item.findtext("start"), item.findtext("end")) for item in items] == [
        ("0", "30"),
        ("30", "60"),
        ("60", "70"),
    ]
    assert [name.text for name in tree.iterfind(".//reel/name")] == ["A001C003_R1AB", shelf.film.stem]
    assert tree.findtext(".//format//width") == "160"
    assert {ref.text for ref in tree.iter("linkclipref")} == {
        item.get("id") for item in tree.iter("clipitem")
    } - {items[1].get("id")}


def test_the_report_stands_alone_and_names_stay_text(shelf, tmp_path):
    hits = [shelf.hit(shelf.film, 37, 48), shelf.hit(shelf.drop, 5, 9)]
    (path,) = export(shelf.library, hits, tmp_path / "a.html", title=shelf.awkward)
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(path.read_text(encoding="utf-8"))
    assert texts.count(shelf.awkward) == 2
    assert {attributes["href"] for _, attributes in tags if "href" in attributes} == {
        hit.link for hit in hits
    }
    sources = [
        attributes["src"].removeprefix("data:image/jpeg;base64,")
        for _, attributes in tags
        if "src" in attributes
    ]
    pictures = [Image.open(io.BytesIO(base64.b64decode(source, validate=True))) for source in sources]
    assert [shelf.number_on(np.asarray(picture)) for picture in pictures] == [37, 5]


@pytest.mark.parametrize("suffix", sorted(set(FORMATS) - {".mp4"}))
def test_no_hits_give_a_file_with_no_events(shelf, tmp_path, suffix):
    (path,) = export(shelf.library, [], tmp_path / f"none{suffix}")
    assert path.stat().st_size and "file:" not in path.read_text(encoding="utf-8")
    if suffix in (".xml", ".eaf"):
        ElementTree.parse(path)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.docx", {}, r"\.csv"),
        ("missing/a.csv", {}, "no folder"),
        ("a.csv", {"handles_s": float("nan")}, "Handles"),
    ],
)
def test_bad_requests_write_nothing(shelf, tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        export(shelf.library, [shelf.hit(shelf.film, 0, 5)], tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_failed_export_leaves_the_earlier_file(shelf, tmp_path, monkeypatch):
    def full_disk(value):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "a.csv").write_text("earlier")
    monkeypatch.setattr(tables, "_cell", full_disk)
    with pytest.raises(OSError, match="No space"):
        export(shelf.library, [shelf.hit(shelf.film, 0, 5)], path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "earlier")]
