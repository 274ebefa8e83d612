"""Opening a video file, and nothing that it points to."""

import os
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from indexer.errors import VideoError

MAX_FRAME_PX = 100_000_000
"""Above 12K cinema, which has 80 million."""
FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,mxf,flv,asf,ogg,dv,rm,wtv,nut,ivf,yuv4mpegpipe,gif,h264,hevc,m4v,mpegvideo"
)
"""FFmpeg's readers of self-contained video. Those of playlists would open other files and URLs."""
OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": FORMATS,
    # Guessed times would hide that a file has none. Sorting makes AVI go by its index, so that damage
    # does not shift the frames after it.
    "fflags": "-genpts+sortdts",
}


def open_video(path: Path) -> tuple[InputContainer, av.VideoStream]:
    """The container, which the caller closes, and its main video stream."""
    try:
        if not path.is_file():
            raise VideoError(f"No video at {path}. Check the path, and that its drive is plugged in.")
        if not path.stat().st_size:
            raise VideoError(f"{path} is empty. Copy it again from its source.")
        container = av.open(path.absolute(), container_options=OPTIONS)
    except PermissionError:
        raise VideoError(f"{path} may not be read. Check its permissions.") from None
    except (av.FFmpegError, OSError):
        raise VideoError(
            f"{path} is not a video, or its header is damaged. Give a file that a player can open."
        ) from None
    try:
        return container, _main_stream(container, path)
    except VideoError:
        container.close()
        raise


def is_sound_only(path: Path) -> bool:
    """Voice memos and music come in video containers too."""
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file can raise
        return False
    try:
        # The header tells. Probing would decode a frame of each file in a folder.
        with av.open(path.absolute(), container_options=OPTIONS | {"codec_whitelist": "none"}) as container:
            return bool(container.streams.audio) and not _moving(container)
    except (av.FFmpegError, OSError):
        return False


def _moving(container: InputContainer) -> list[av.VideoStream]:
    pictures = Disposition.attached_pic | Disposition.timed_thumbnails
    return [stream for stream in container.streams.video if not stream.disposition & pictures]


def _main_stream(container: InputContainer, path: Path) -> av.VideoStream:
    streams = _moving(container)
    if not streams:
        raise VideoError(f"{path} has no video track. Give a file with moving pictures.")
    streams = [stream for stream in streams if stream.codec_context is not None]
    if not streams:
        raise VideoError(f"{path} uses a codec that FFmpeg cannot decode. Convert it to H.264 or ProRes.")
    # Some muxers store cover art as an ordinary track of one frame, and some cameras add a small proxy.
    stream = max(
        streams,
        key=lambda one: (
            one.frames != 1 and one.codec_context.name not in ("mjpeg", "png"),
            one.codec_context.width * one.codec_context.height,
        ),
    )
    width, height = stream.codec_context.width, stream.codec_context.height
    if width * height > MAX_FRAME_PX:
        raise VideoError(
            f"{path} has frames of {width}x{height}, past the limit of {MAX_FRAME_PX // 10**6} megapixels. "
            "Scale it down."
        )
    return stream
