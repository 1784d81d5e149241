"""The routes of datasets."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool

from ...datasets.document import DatasetDocument
from ...datasets.errors import InputError
from ...datasets.limits import MAX_SPECIES
from ...datasets.readers import read_upload
from ...datasets.summary import DatasetSummary
from ..jobs.model import NotFound
from ..store.datasets import Datasets
from .gate import MAX_UPLOAD_BYTES, User

_EXAMPLE = {
    "name": "hydrogen",
    "species": {
        "H2": {"symbols": ["H", "H"], "positions": [[0, 0, 0], [0, 0, 0.7414]]},
        "H": {"symbols": ["H"], "positions": [[0, 0, 0]]},
    },
    "reactions": [{"name": "H2", "coefficients": {"H2": -1, "H": 2}, "reference": 109.5}],
}
_UPLOAD: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": {"$ref": "#/components/schemas/DatasetDocument"}, "example": _EXAMPLE},
            "application/zip": {"schema": {"type": "string", "format": "binary"}},
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "properties": {"files": {"type": "array", "items": {"type": "string", "format": "binary"}}},
                }
            },
        },
    }
}


def routes(datasets: Datasets) -> APIRouter:
    router = APIRouter(prefix="/datasets", tags=["datasets"])

    @router.post(
        "", status_code=201, summary="Check and keep a dataset", openapi_extra=_UPLOAD, max_body_size=MAX_UPLOAD_BYTES
    )
    async def upload(
        request: Request,
        user: User,
        name: Annotated[str, Query(max_length=200, description="Unless the body is JSON")] = "",
        subset: Annotated[list[str], Query(max_length=100, description="Keep only these")] = [],  # noqa: B006
    ) -> DatasetSummary:
        """The body is a folder in any layout, as a zip or as its files, or JSON. A spec names it by the `id`."""
        content_type = request.headers.get("content-type", "")
        if content_type.startswith("multipart/"):
            async with request.form(max_files=MAX_SPECIES) as form:
                parts = [each for each in form.getlist("files") if not isinstance(each, str)]
                files = {each.filename or "unnamed": await each.read() for each in parts}
        else:
            files = {"dataset.json" if "json" in content_type else "dataset.zip": await request.body()}
        return await run_in_threadpool(lambda: datasets.add(read_upload(files, name, subset), user))

    @router.get("", summary="List the built-in and the uploaded ones")
    def list_all() -> list[DatasetSummary]:
        return datasets.summaries()

    @router.get("/{id:path}", summary="Read one whole")
    def read(id: str) -> DatasetDocument:
        try:
            return DatasetDocument.of(datasets.load(id))
        except InputError as error:
            raise NotFound(str(error)) from None

    return router
