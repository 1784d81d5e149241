"""The routes of bond energies: models, and pictures of molecules."""

from typing import Annotated

from fastapi import APIRouter, Body, Path, Query, Response
from pydantic import BaseModel

from ...calibrators.bde.spec import MODEL_ID
from ...calibrators.results import BdePrediction, ModelCard
from ...datasets.errors import InputError
from ...datasets.limits import MAX_SMILES
from ..jobs.model import NotFound
from ..store import Store
from .gate import MAX_UPLOAD_BYTES

_SVG = "image/svg+xml"
_BINARY = "application/octet-stream"


class KeptModel(BaseModel):
    id: str
    about: ModelCard


def routes(store: Store) -> APIRouter:
    router, outcomes = APIRouter(tags=["bond energies"]), store.outcomes

    @router.post("/models", status_code=201, summary="Keep a model's file", max_body_size=MAX_UPLOAD_BYTES)
    def upload(content: Annotated[bytes, Body(media_type=_BINARY)]) -> KeptModel:
        from ...calibrators.bde.model import Model

        model = Model.from_bytes(content)
        return KeptModel(id=model.keep(outcomes), about=model.about)

    @router.get("/models", summary="List the trained and the uploaded models")
    def list_models() -> list[KeptModel]:
        return [
            KeptModel(id=id, about=ModelCard.model_validate(about))
            for id, about in outcomes.provenances("model@").items()
        ]

    @router.get(
        "/models/{id}", response_class=Response, responses={200: {"content": {_BINARY: {}}}}, summary="A model's file"
    )
    def download(id: Annotated[str, Path(pattern=MODEL_ID)]) -> Response:
        from ...calibrators.bde.model import Model

        try:
            content = Model.kept(id, outcomes).to_bytes()
        except InputError as error:
            raise NotFound(str(error)) from None
        return Response(
            content, media_type=_BINARY, headers={"Content-Disposition": 'attachment; filename="model.safetensors"'}
        )

    @router.get(
        "/drawing", response_class=Response, responses={200: {"content": {_SVG: {}}}}, summary="Draw a molecule"
    )
    def draw(
        smiles: Annotated[str, Query(max_length=MAX_SMILES)],
        job: Annotated[int | None, Query(description="Label the bonds with this prediction's energies")] = None,
    ) -> Response:
        from ...calibrators.bde.cleavage import Molecule
        from ...calibrators.bde.drawing import drawing

        molecule, predicted = Molecule.from_smiles(smiles), None if job is None else store.jobs.get(job)
        if predicted and isinstance(predicted.result, BdePrediction) and predicted.spec["smiles"] == smiles:
            energies = (
                (bond.atoms[0], bond.dft if bond.corrected is None else bond.corrected)
                for bond in predicted.result.bonds
            )
            labels = {atoms: f"{energy:.1f}" for atoms, energy in energies if energy is not None}
        else:
            labels = {cleavage.atoms[0]: "" for cleavage in molecule.cleavages()}
        return Response(drawing(molecule, labels), media_type=_SVG)

    return router
