"""Picture files, as a viewer shows them. Query pictures and folders of keyframes are both read here."""

import io
import warnings
from contextlib import suppress
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from indexer.arrays import Array
from indexer.errors import InputError

MAX_PICTURE_PX = 250_000_000
"""Above the 200 million of the largest phone sensors."""
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF")
"""Pillow's other readers are left out: one of them runs Ghostscript."""
HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")

if Image.MAX_IMAGE_PIXELS is not None:  # Pillow refuses at twice this, which by default is below our limit.
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PICTURE_PX // 2)


def open_picture(file: BinaryIO, name: str) -> Image.Image:
    """Decode a picture, unless its header shows that it is past the limit."""
    formats: tuple[str, ...] = FORMATS
    if file.read(12)[8:] in HEIF_BRANDS:
        import pillow_heif

        pillow_heif.register_heif_opener()
        formats += ("HEIF",)
    file.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):  # Of odd metadata, and of sizes below our own limit.
            image = Image.open(file, formats=formats)
            check_size(image.size, name)
            image.load()
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except Image.UnidentifiedImageError:
        raise InputError(
            f"{name} is not a picture. Give a JPEG, PNG, WebP, TIFF, HEIC or AVIF file."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise InputError(f"{name} is damaged or cut off. Save or copy the picture again.") from None
    return image


def check_size(size_wh: tuple[int, int], name: str) -> None:
    if size_wh[0] * size_wh[1] > MAX_PICTURE_PX:
        raise _too_large(name)
    if not size_wh[0] * size_wh[1]:
        raise InputError(f"{name} has no pixels. Give a larger crop.")


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name} is past the limit of {MAX_PICTURE_PX // 10**6} megapixels. Crop it or scale it down."
    )


def as_displayed(image: Image.Image) -> tuple[Array, Array | None]:
    """Upright 8-bit sRGB, and the alpha channel if anything is transparent."""
    profile = image.info.get("icc_profile")
    with suppress(SyntaxError, ValueError, TypeError):  # Viewers ignore broken EXIF too.
        if image.getexif().get(0x0112, 1) != 1:
            image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        deep = np.asarray(image)
        image = Image.fromarray(
            to_bytes(deep.astype(np.uint16) if image.mode == "I" and deep.max() > 255 else deep)
        )
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = np.array(image.getchannel("A"))
    if image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    if profile:
        image = _to_srgb(image, profile)
    rgb = np.array(image if image.mode == "RGB" else image.convert("RGB"))
    return rgb, None if alpha is None or alpha.min() == 255 else alpha


def to_bytes(values: Array) -> Array:
    """Any depth as uint8. Floats run to 1, unless they go well past it; uint16 runs to 65,535."""
    if values.dtype.kind == "u" and values.dtype.itemsize == 2:
        return (values >> 8).astype(np.uint8)
    if values.dtype.kind in "bf":
        values = np.nan_to_num(values.astype(np.float32))
        values = np.rint(values * 255 if values.max() < 2 else values)
    return values if values.dtype == np.uint8 else np.clip(values, 0, 255).astype(np.uint8)


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """Phones save Display P3, and print CMYK. A profile that is broken or for another mode is ignored."""
    from PIL import ImageCms

    with suppress(ImageCms.PyCMSError, OSError):
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" not in (source.profile.profile_description or ""):
            return (
                ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB")
                or image
            )
    return image
