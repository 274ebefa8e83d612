"""The page in headless Chromium, used as an editor would use it."""

import base64
import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

SIZE_WH = 640, 360
CONFIRMED = ".hit:not(.doubtful)"
MARKUP = '<img src=x onerror="console.error(1)"> & co'


def point(page, x, y, size_wh=SIZE_WH):
    """Where a pixel of the picture is on the screen."""
    stage = page.locator("#stage").bounding_box()
    return stage["x"] + x * stage["width"] / size_wh[0], stage["y"] + y * stage["height"] / size_wh[1]


def drag(page, box, size_wh=SIZE_WH):
    page.mouse.move(*point(page, *box[:2], size_wh))
    page.mouse.down()
    page.mouse.move(*point(page, *box[2:], size_wh), steps=4)
    page.mouse.up()


def searching(page):
    return page.expect_response("**/api/search")


def expect_cup(page, cup):
    """The best hits are the cup's two-second shots."""
    times = page.locator(f"{CONFIRMED} .time")
    expect(times.nth(2)).to_be_attached()
    assert sorted(float(text[-5:]) // 2 for text in times.all_inner_texts()[:3]) == cup.shots


def find_cup(page, site, cup):
    page.goto(f"{site}#video={cup.video}&t=7")
    expect(page.locator("#still")).to_be_hidden()
    expect(page.locator("#clock")).to_have_text("0:00:07.00")
    with searching(page) as search:
        drag(page, cup.exemplar["box"])
    expect_cup(page, cup)
    expect(page.locator(CONFIRMED)).to_have_count(search.value.json()["confirmed"])
    return search.value


def card(page, hits, shot):
    """The card of the hit in one of the film's two-second shots."""
    return page.locator(".hit").nth([round(hit["start"] / 2) for hit in hits].index(shot))


def download(page, dialog):
    with page.expect_download() as started:
        page.locator(dialog).get_by_role("button", name="Export").click()
    return started.value


def test_draw_search_play_mark_and_export(page, site, cup, demo_film):
    search = find_cup(page, site, cup)
    assert search.request.post_data_json["exemplars"][0]["box"] == pytest.approx(cup.exemplar["box"], abs=1)
    hits = [hit for hit in search.json()["hits"] if hit["confirmed"]]
    expect(page.locator("#exemplar img")).to_be_visible()
    expect(page.locator("#track .span:not(.doubtful)")).to_have_count(len(hits))
    expect(page.locator("#tree .shot[data-hits=confirmed]")).to_have_count(len(hits))

    card(page, hits, 1).get_by_role("link").click()
    expect(page.locator("#clock")).to_have_text("0:00:03.96")  # It stops on the shot's last frame.
    assert page.evaluate("document.querySelector('video').played.length") == 1
    drawn = page.locator("#found .box").first.bounding_box()
    x0, y0, x1, y1 = demo_film.boxes[1]
    middle = drawn["x"] + drawn["width"] / 2, drawn["y"] + drawn["height"] / 2
    assert middle == pytest.approx(point(page, (x0 + x1) / 2, (y0 + y1) / 2), abs=40)

    page.keyboard.press("y")
    card(page, hits, 5).get_by_role("button", name="Wrong").click()
    expect(page.locator(".feedback")).to_contain_text("1 right, 1 wrong")
    page.locator("#results").get_by_role("button", name="Export", exact=True).click()
    page.get_by_label("Format").select_option("json")
    exported = json.loads(download(page, "#export-dialog").path().read_text())["hits"]
    assert [hit["start"] for hit in exported] == [hit["start"] for hit in hits if hit["start"] != 10]

    with searching(page) as again:
        page.get_by_role("button", name="Search again").click()
    asked = again.value.request.post_data_json
    assert [[view["time"] // 2 for view in asked[key]] for key in ("exemplars", "negatives")] == [[3, 1], [5]]
    page.get_by_role("button", name="Export marks").click()
    archive = zipfile.ZipFile(download(page, "#marks-dialog").path())
    (name,) = (name for name in archive.namelist() if name.endswith("benchmark.json"))
    (labels,) = json.loads(archive.read(name))["objects"]
    assert (labels["shots"], labels["ignore"]) == ([1, 3], [0, 2, 4])


def test_links_in_the_picture_and_history(page, site, cup):
    page.goto(f"{site}#video={cup.video}&t=7")
    expect(page.locator("#clock")).to_have_text("0:00:07.00")
    x0, y0, x1, y1 = cup.exemplar["box"]
    page.mouse.move(*point(page, (x0 + x1) / 2, (y0 + y1) / 2))
    expect(page.locator(".link-box.lit")).to_be_visible()
    with searching(page):
        page.mouse.down()
        page.mouse.up()
    expect(page.locator("#found .box").first).to_be_visible()
    first = page.locator("#clock").inner_text()
    assert float(first[-5:]) // 2 in (1, 5)

    page.get_by_role("button", name="Next appearance").click()
    expect(page.locator("#clock")).not_to_have_text(first)
    page.go_back()
    expect(page.locator("#clock")).to_have_text(first)
    page.reload()
    expect(page.locator(".hit[aria-current]")).to_contain_text(first)
    page.go_back()
    expect(page.locator("#clock")).to_have_text("0:00:07.00")
    page.go_back()
    expect(page.locator("#results")).to_contain_text("Drag a box")
    page.go_forward()
    expect(page.locator(CONFIRMED).first).to_be_visible()


def test_the_first_page_finds_a_key_object(page, site):
    page.goto(site)
    page.locator("#home .object").first.click()
    expect(page.locator(CONFIRMED).first).to_contain_text("film.mp4")
    expect(page.locator("#exemplar")).to_be_visible()


def test_the_keyboard_alone_follows_a_link(page, site, cup):
    page.goto(f"{site}#video={cup.video}&t=5")
    expect(page.locator("#tree .shot[aria-current]")).to_have_accessible_name(re.compile("Shot 3"))
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Previous or next shot")
    page.keyboard.press("Escape")
    with page.expect_response("**/objects?t=6") as objects:
        page.keyboard.press("ArrowDown")
    page.wait_for_function("""() => {
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "]", bubbles: true}));
        return document.querySelector(".link-box.lit");
    }""")  # Pressed until the page has read the answer.
    with searching(page) as search:
        page.keyboard.press("f")
    assert search.value.request.post_data_json["exemplars"][0]["box"] in [
        one["box"] for one in objects.value.json()
    ]


@pytest.mark.parametrize("how", ["drop", "paste"])
def test_a_picture_is_brought_cropped_and_brushed(page, site, cup, demo_film, how):
    page.goto(site)
    expect(page.locator(".video")).to_have_count(1)
    bring = """([how, data]) => {
        const files = new DataTransfer();
        files.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], "cup.jpg"));
        dispatchEvent(how === "drop" ? new DragEvent(how, {dataTransfer: files})
                                     : new ClipboardEvent(how, {clipboardData: files}));
    }"""
    page.evaluate(bring, [how, base64.b64encode(demo_film.crop.read_bytes()).decode()])
    expect_cup(page, cup)
    expect(page.locator("#track")).to_be_hidden()
    if how == "drop":
        return
    size_wh = 408, 374
    with searching(page) as search:
        drag(page, (20, 10, 390, 360), size_wh)
    assert search.value.request.post_data_json["exemplars"][0]["box"] == pytest.approx(
        [20, 10, 390, 360], abs=1
    )
    page.get_by_role("button", name="Only").click()
    with page.expect_response(
        lambda answer: "strokes" in (answer.request.post_data or "") and "map" in answer.url
    ):
        drag(page, (60, 185, 350, 185), size_wh)
    expect(page.locator("#exemplar img")).to_be_visible()
    opacities = """async (image) => {
        await image.decode();
        const pen = new OffscreenCanvas(101, 101).getContext("2d");
        pen.drawImage(image, 0, 0, 101, 101);
        return [25, 50, 75].map((y) => pen.getImageData(50, y, 1, 1).data[3] > 99);
    }"""
    assert page.locator("#exemplar img").evaluate(opacities) == [True, False, True]


def test_selects_are_kept_trimmed_and_exported(page, site, cup):
    hits = find_cup(page, site, cup).json()["hits"]
    card(page, hits, 5).get_by_role("checkbox").check()
    with searching(page):
        page.get_by_label("Order").select_option("time")
    page.locator(".hit").filter(has_text=re.compile("0:00:0[23]")).get_by_role("checkbox").check()
    page.reload()
    page.locator("#open-selects").click()
    first, second = (page.locator(".select").nth(n) for n in range(2))
    for edge, text in (("In point", "0:10.5"), ("Out point", "11.25")):
        first.get_by_label(edge).fill(text)
        first.get_by_label(edge).press("Enter")
    expect(first.get_by_label("Out point")).to_have_value("0:00:11.25")
    second.get_by_role("button", name="Play select").click()
    expect(page.locator("#clock")).to_have_text("0:00:03.96")
    page.keyboard.press("Shift+ArrowLeft")
    page.keyboard.press("o")
    expect(second.get_by_label("Out point")).to_have_value("0:00:03.00")
    second.get_by_role("button", name="Move up").click()

    page.locator("#selects").get_by_role("button", name="Export").click()
    page.get_by_label("Format").select_option("edl")
    file = download(page, "#export-dialog")
    events = [line.split()[4:6] for line in file.path().read_text().splitlines() if line[:3].isdigit()]
    assert file.suggested_filename == "selects.edl"
    assert events == [["00:00:02:00", "00:00:03:00"], ["00:00:10:12", "00:00:11:06"]]


def test_a_saved_object_keeps_its_name_as_text(page, site, cup, own_library, keyobj):
    find_cup(page, site, cup)
    page.locator("#results").get_by_role("button", name="Save").click()
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text(MARKUP)
    page.locator("#brand").click()
    page.locator(".chip").get_by_text(MARKUP).click()
    expect_cup(page, cup)
    expect(page.locator(".subject").first).to_contain_text(MARKUP)

    hits = json.loads(keyobj("query", MARKUP, "--library", own_library, "--json").out)["hits"]
    assert sorted(hit["time"] // 2 for hit in hits[:3]) == cup.shots


def test_a_failed_search_says_why(page, site, cup):
    query = json.dumps({"exemplar": cup.exemplar | {"box": [0, 0, 9999, 9]}})
    page.goto(f"{site}#query={query}")
    expect(page.locator("#results .state")).to_contain_text("9999")
    assert all("400" in error for error in page.errors)
    page.errors.clear()


def test_long_lists_page_in(page, site, cup):
    def lengthen(route):
        answer = route.fetch().json()
        route.fulfill(json=answer | {"hits": answer["hits"][:1] * 500, "confirmed": 500})

    page.route("**/api/search", lengthen)
    page.goto(f"{site}#query={json.dumps({'exemplar': cup.exemplar})}")
    expect(page.locator("#results h2")).to_have_text("Found in 500 shots")
    shown = page.locator(".hit").count()
    assert shown < 100
    page.locator(".hit").nth(shown - 1).scroll_into_view_if_needed()
    page.locator(".hit").last.scroll_into_view_if_needed()
    expect(page.locator(".hit").nth(shown)).to_be_attached()


def test_the_layout_holds_from_a_small_laptop_up(page, site, cup):
    find_cup(page, site, cup)
    for width, height in ((1024, 600), (1366, 650), (2560, 1300)):
        page.set_viewport_size({"width": width, "height": height})
        for part in ("#stage", "#tools", "#track", "#help", ".steps", ".subject .primary", ".hit >> nth=0"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
