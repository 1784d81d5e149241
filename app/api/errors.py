"""Every refusal is JSON with a `detail` that says the cause in words."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from ...calibrators.spec import problems
from ...datasets.draft import DatasetError
from ...datasets.draft import Problem as DataProblem
from ...datasets.errors import InputError, XctuneError
from ..jobs.model import Conflict, Forbidden, NotFound, QueueFull
from ..store.database import StorageError

_STATUSES = {Forbidden: 403, NotFound: 404, Conflict: 409, QueueFull: 429, InputError: 422, StorageError: 507}


class Problem(BaseModel):
    detail: str = Field(examples=["Unknown exchange 'B89'. Did you mean 'B88'?"])
    fields: dict[str, str] = Field({}, description="The same, for each setting at fault")
    problems: list[DataProblem] = Field([], description="The same, for each place in a dataset")


RESPONSES: dict[int | str, dict] = {
    status: {"model": Problem, "description": description}
    for status, description in {
        400: "The body cannot be parsed",
        401: "The token is missing or wrong",
        403: "The job is someone else's",
        404: "There is no such thing",
        409: "Not possible in the present state",
        413: "The body is too large",
        422: "The input is wrong or past a limit",
        429: "The queue is full",
        507: "The server's disk is full",
    }.items()
}


def refusal(status: int, detail: str, **particulars: Any) -> JSONResponse:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "30"}}.get(status)
    return JSONResponse(Problem(detail=detail, **particulars).model_dump(), status, headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(XctuneError)
    async def known(_: Request, error: XctuneError) -> JSONResponse:
        return refusal(next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500), str(error))

    @app.exception_handler(DatasetError)
    async def unsound(_: Request, error: DatasetError) -> JSONResponse:
        return refusal(422, str(error), problems=error.problems)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        if any(each["loc"][0] == "path" for each in error.errors()):
            return refusal(404, "There is nothing at this address.")
        fields = problems([each | {"loc": each["loc"][1:]} for each in error.errors()])
        return refusal(422, " ".join(fields.values()), fields=fields)
