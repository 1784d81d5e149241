"""The routes of bond-energy models."""

from typing import Annotated

from fastapi import APIRouter, Body, Path, Response
from pydantic import BaseModel

from ...calibrators.bde.spec import MODEL_ID
from ...calibrators.runtime import Outcomes
from ...datasets.errors import InputError
from ..jobs.model import NotFound
from .gate import MAX_UPLOAD_BYTES

_BINARY = "application/octet-stream"


class KeptModel(BaseModel):
    id: str


def routes(outcomes: Outcomes) -> APIRouter:
    router = APIRouter(prefix="/models", tags=["models"])

    @router.post("", status_code=201, summary="Keep a model's file", max_body_size=MAX_UPLOAD_BYTES)
    def upload(content: Annotated[bytes, Body(media_type=_BINARY)]) -> KeptModel:
        from ...calibrators.bde.model import Model

        return KeptModel(id=Model.from_bytes(content).keep(outcomes))

    @router.get("/{id}", response_class=Response, responses={200: {"content": {_BINARY: {}}}}, summary="A model's file")
    def download(id: Annotated[str, Path(pattern=MODEL_ID)]) -> Response:
        from ...calibrators.bde.model import Model

        try:
            content = Model.kept(id, outcomes).to_bytes()
        except InputError as error:
            raise NotFound(str(error)) from None
        return Response(
            content, media_type=_BINARY, headers={"Content-Disposition": 'attachment; filename="model.safetensors"'}
        )

    return router
