import io
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms

from indexer.errors import InputError
from keyobj_search.pictures import load_mask, load_picture
from tests.films import scenery

RGB = scenery(1)
GREY = RGB[..., 1]
ALPHA = np.pad(np.full((56, 120), 255, np.uint8), 20)


def saved(image, format, **options):
    file = io.BytesIO()
    if format == "HEIF":
        pillow_heif.register_heif_opener()
    image.save(file, format, **options)
    return file.getvalue()


def assert_is(picture, expected, tolerance=5):
    rgb, _ = load_picture(picture)
    assert rgb.dtype == np.uint8 and rgb.shape == (*expected.shape[:2], 3)
    assert np.abs(rgb.astype(int) - np.atleast_3d(expected)).mean() <= tolerance


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", [1, 2, 6, 8])
def test_formats_come_upright(format, orientation):
    stored = {1: RGB, 2: RGB[:, ::-1], 6: np.rot90(RGB), 8: np.rot90(RGB, -1)}[orientation]
    exif = Image.Exif()
    exif[0x0112] = orientation
    quality = {} if format == "TIFF" else {"quality": 95}
    assert_is(saved(Image.fromarray(stored), format, exif=exif.tobytes(), **quality), RGB)


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_transparency_is_kept(format):
    _, alpha = load_picture(saved(Image.fromarray(np.dstack([RGB, ALPHA])), format))
    assert np.array_equal(alpha > 127, ALPHA > 127)


def test_a_transparent_palette_entry_counts_and_an_opaque_alpha_does_not():
    indexed = Image.fromarray(ALPHA).convert("P")
    assert np.array_equal(load_picture(saved(indexed, "PNG", transparency=0))[1], ALPHA)
    assert load_picture(Image.fromarray(RGB).convert("RGBA"))[1] is None


def test_modes():
    assert_is(saved(Image.fromarray(GREY), "JPEG"), GREY)
    assert_is(saved(Image.fromarray(RGB).quantize(), "PNG"), RGB)
    for format in ("JPEG", "TIFF"):
        assert_is(saved(Image.fromarray(RGB).convert("CMYK"), format), RGB)
    for suffix in (".png", ".tif", ".pgm"):
        assert_is(cv2.imencode(suffix, GREY * np.uint16(257))[1].tobytes(), GREY, 0)
    for suffix in (".png", ".tif"):
        assert_is(cv2.imencode(suffix, RGB[..., ::-1] * np.uint16(257))[1].tobytes(), RGB, 0)


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    assert_is(saved(Image.fromarray(RGB[..., ::-1]), "PNG", icc_profile=swapped), RGB, 1)
    assert_is(saved(Image.fromarray(RGB), "PNG", icc_profile=b"broken"), RGB, 0)


def test_every_way_to_give_a_picture(tmp_path):
    data = saved(Image.fromarray(RGB), "PNG")
    (path := tmp_path / "wrong extension.jpg").write_bytes(data)
    for given in (
        path,
        str(path),
        data,
        io.BytesIO(data),
        Image.fromarray(RGB),
        RGB,
        RGB / 255,
        RGB.astype(int),
    ):
        assert_is(given, RGB, 0)
    assert_is(GREY, GREY, 0)


def test_heic_on_standard_input_in_a_fresh_process():
    code = (
        "import sys; from keyobj_search.pictures import load_picture;"
        "print('pillow_heif' not in sys.modules, load_picture(sys.stdin.buffer)[0].shape)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], input=saved(Image.fromarray(RGB), "HEIF"), capture_output=True
    )
    assert done.stdout.strip() == b"True (96, 160, 3)"


def test_sizes_from_12_pixels_to_50_million():
    assert_is(saved(Image.fromarray(RGB[:12, :12]), "PNG"), RGB[:12, :12], 0)
    rgb, _ = load_picture(saved(Image.new("RGB", (8660, 5774), "red"), "JPEG"))
    assert rgb.shape == (5774, 8660, 3) and rgb[-1, -1, 0] > 250


@pytest.mark.parametrize("side", [16_000, 100_000])
def test_a_picture_past_the_limit_is_refused_by_its_header(side):
    data = bytearray(saved(Image.fromarray(RGB), "PNG"))
    struct.pack_into(">II", data, 16, side, side)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match="limit of 250 megapixels"):
        load_picture(bytes(data))


def test_what_is_no_picture(tmp_path):
    cut_off = saved(Image.fromarray(RGB), "JPEG")[:1500]
    cases = [(tmp_path / "missing.png", "Cannot read"), (tmp_path, "Cannot read"), (b"", "not a picture")]
    cases += [(b"%!PS-Adobe-3.0", "not a picture"), (cut_off, "cut off"), (np.zeros((3, 9, 9)), "shaped")]
    for given, cause in [*cases, (RGB[:0], "no pixels"), (None, "no picture")]:
        with pytest.raises(InputError, match=cause):
            load_picture(given)


@pytest.mark.parametrize("mask", [ALPHA, ALPHA > 0, ALPHA // 255, np.dstack([RGB * 0, ALPHA])])
def test_masks_are_stretched(mask):
    assert np.array_equal(load_mask(mask, (80, 48)), ALPHA[::2, ::2])
