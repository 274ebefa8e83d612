"""Which files a browser may be given as they are."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from indexer.library.records import Video

MP4 = {"h264": "avc1.640028", "hevc": "hvc1.1.6.L120.B0", "vp9": "vp09.00.40.08", "av1": "av01.0.08M.08"}
WEBM = {"vp8": "vp8", "vp9": "vp9", "av1": "av01.0.08M.08"}
SOUND = ("", "aac", "mp3", "opus", "vorbis", "flac")
"""With any other, a browser plays the picture in silence and reports nothing."""
LATEST_ORIGIN_S = 0.25
"""Encoders delay the first frame a little. Where the clock starts later, Chromium gets the length wrong."""


def media_type(video: "Video") -> str:
    """What to ask the browser about, or nothing where the file must be converted."""
    info = video.info
    if info.audio_codec not in SOUND or video.gaps or abs(info.origin_s) > LATEST_ORIGIN_S:
        return ""
    if info.container == "mov" and info.codec in MP4:
        return f'video/mp4; codecs="{MP4[info.codec]}"'
    if info.container == "matroska" and video.path.suffix.lower() == ".webm" and info.codec in WEBM:
        return f'video/webm; codecs="{WEBM[info.codec]}"'
    return ""
