"""Pictures as answers."""

import io
from typing import Annotated, Any

from fastapi import Depends, Query, Response
from PIL import Image

from indexer.arrays import Array
from keyobj_search.cli.options import parse_box
from keyobj_search.web.exemplars import checked_box

FOR_GOOD = {"Cache-Control": "private, max-age=31536000, immutable"}
"""For what an id, being the digest of a content, settles."""


def binary(media_type: str) -> dict[str, Any]:
    """The arguments that document a route as answering with a file."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


class Framing:
    def __init__(
        self,
        box: Annotated[str | None, Query(description="x0,y0,x1,y1 to cut out")] = None,
        side: Annotated[int, Query(ge=16, le=4096, description="The most pixels along a side")] = 1920,
    ) -> None:
        self.box, self.side = None if box is None else parse_box(box), side

    def jpeg(self, picture: Array, headers: dict[str, str] | None = None) -> Response:
        x0, y0, x1, y1 = checked_box(self.box, picture)
        image, file = Image.fromarray(picture[y0:y1, x0:x1]), io.BytesIO()
        image.thumbnail((self.side, self.side))
        image.save(file, "JPEG", quality=88)
        return Response(file.getvalue(), headers=headers, media_type="image/jpeg")


Framed = Annotated[Framing, Depends()]
