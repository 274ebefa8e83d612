"""Pictures that the user brings."""

from hashlib import blake2b
from typing import Annotated

from fastapi import APIRouter, Body, Path, Response

from keyobj_search.pictures import load_picture
from keyobj_search.web.routes.images import FOR_GOOD, Framed, binary
from keyobj_search.web.schema import ID, Upload
from keyobj_search.web.workspace import Shared

MAX_UPLOAD_BYTES = 64 * 2**20

router = APIRouter(tags=["pictures"])
PictureId = Annotated[str, Path(pattern=ID)]


@router.post("/pictures", max_body_size=MAX_UPLOAD_BYTES)
def upload(
    workspace: Shared, data: Annotated[bytes, Body(media_type="application/octet-stream")] = b""
) -> Upload:
    """Keep a picture file, to search with by its id."""
    height, width = load_picture(data)[0].shape[:2]
    picture_id = blake2b(data, digest_size=16).hexdigest()
    workspace.pictures.get(picture_id, lambda path: path.write_bytes(data))
    return Upload(picture_id, (width, height))


@router.get("/pictures/{id}")
def picture(workspace: Shared, id: PictureId) -> Upload:
    """Its size as displayed, to which boxes refer."""
    height, width = load_picture(workspace.picture(id))[0].shape[:2]
    return Upload(id, (width, height))


@router.get("/pictures/{id}/preview", **binary("image/jpeg"))
def preview(workspace: Shared, id: PictureId, framing: Framed) -> Response:
    """The picture upright, in a format that any browser shows."""
    rgb, alpha = load_picture(workspace.picture(id))
    if alpha is not None:
        rgb[alpha < 128] = 128
    return framing.jpeg(rgb, FOR_GOOD)
