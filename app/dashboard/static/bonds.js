// Bond energies: predicting them for a SMILES, and training a model.
import { api, fieldsOf, request, submit } from "./api.js";
import { datasetPicker, field, form, refuse, select } from "./controls.js";
import { card, fill, h, jobTitle } from "./dom.js";

const ADVICE =
  "Drop bond energies here: a CSV with the columns smiles, bond and reference, BSE49's .db files, or a folder of dissociation reactions.";
const ENERGIES = { electronic: "Electronic energy", enthalpy: "Enthalpy at 298 K" };

// The molecule with its bonds marked, and with a finished job's energies on them.
export function moleculeImage(smiles, job) {
  const box = h("div");
  const show = async (response) => {
    const src = URL.createObjectURL(await response.blob());
    fill(
      box,
      h("img.molecule", {
        src,
        alt: `The molecule ${smiles}, with its bonds labelled`,
        onload: () => URL.revokeObjectURL(src),
      }),
    );
  };
  const query = new URLSearchParams({ smiles, ...(job && { job }) });
  request(`/drawing?${query}`).then(show, (error) => fill(box, h("p.warn", {}, error.message)));
  return box;
}

const open = (job) => (location.hash = `#/jobs/${job.id}`);

function predictionForm(models, query) {
  const [smiles, picture] = [
    h("input", { placeholder: "CCO", autocomplete: "off", spellcheck: "false", value: query.get("smiles") }),
    h("div"),
  ];
  let typing;
  const preview = () => fill(picture, smiles.value.trim() && moleculeImage(smiles.value.trim()));
  smiles.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(preview, 400);
  };
  preview();
  const send = async (data) => {
    if (!data.get("smiles").trim()) throw refuse("smiles", "Type a SMILES, such as CCO for ethanol.");
    open(
      await submit(
        "bde-prediction",
        Object.fromEntries([...data].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value)),
      ),
    );
  };
  const options = h(
    "div.fields",
    {},
    field("bond", "Bond", h("input", { autocomplete: "off" }), "Such as 1-2 or O-H; empty for every one"),
    field(
      "energy",
      "Quantity",
      select({ "": "The model's own", ...ENERGIES }),
      "Enthalpies need frequencies, and take longer",
    ),
    field("model", "Model", select({ "": "Built in, for B3LYP/6-31G(d)", ...models }, query.get("model"))),
  );
  return form(
    send,
    card(
      "Predict",
      field("smiles", "SMILES", smiles),
      picture,
      options,
      h("p", {}, h("button.primary", {}, "Predict bond energies")),
    ),
  );
}

function trainingForm(datasets, campaigns, methods) {
  const send = async (data) => {
    if (!data.has("dataset")) throw refuse("dataset", "Tick a dataset, or drop one in.");
    const spec = {
      dataset: data.getAll("dataset"),
      method: data.get("method"),
      energy: data.get("references") || null,
    };
    if (data.get("campaign")) {
      const { exchange, correlation, a0, ax, ac, basis, cartesian, grid } = await api(
        `/jobs/${data.get("campaign")}/export?format=json`,
      );
      Object.assign(spec, { exchange, correlation, a0, ax, ac, basis, cartesian, grid });
    }
    open(await submit("bde-training", spec));
  };
  const options = h(
    "div.fields",
    {},
    field("references", "The references are", select({ "": "As the data says", ...ENERGIES })),
    field("campaign", "Functional", select([], "")),
    field("method", "Model to keep", select(methods, methods[0]), "All methods are compared"),
  );
  const functionals = [
    ["", "B3LYP/6-31G(d)"],
    ...campaigns.map((job) => [job.id, `${jobTitle(job)}: ${job.best_functional}`]),
  ];
  fill(
    options.querySelector("#campaign"),
    functionals.map(([value, label]) => h("option", { value }, label)),
  );
  return form(
    send,
    card(
      "Train a correction on your data",
      datasetPicker(datasets, [], null, ADVICE),
      options,
      h("p", {}, h("button.primary", {}, "Train")),
    ),
  );
}

export async function bondsView(page, { query, signal }) {
  const done = async (kind) => (await api(`/jobs?kind=${kind}&state=done`, { signal })).items;
  const [datasets, campaigns, models] = await Promise.all([
    api("/datasets", { signal }),
    done("calibration"),
    api("/models", { signal }),
  ]);
  const named = Object.fromEntries(
    models.map(({ id, about }) => [id, `${about.method} on ${about.settings.dataset} (${id.slice(6, 12)})`]),
  );
  const methods = (await fieldsOf("TrainingSpec")).method.enum;
  const uploaded = datasets.filter((each) => each.id.includes("@"));
  fill(
    page,
    h("h1", {}, "Bond energies"),
    h("div.columns", {}, predictionForm(named, query), trainingForm(uploaded, campaigns, methods)),
  );
}
