// The form for a new campaign. Its defaults and hints are those of the server's model.
import { api, fieldsOf, submit } from "./api.js";
import { choices, datasetPicker, field, form, refuse, select } from "./controls.js";
import { card, fill, h } from "./dom.js";

const ADVICE =
  "Drop your own data here: a folder or zip with reactions.csv and an XYZ file for each species, or GMTKN55, ACCDB or GSCDB as published.";
const TYPED = [
  "name",
  "basis",
  "grid",
  "a0",
  "ax",
  "ac",
  "loss",
  "strategy",
  "kappa",
  "tolerance",
  "budget",
  "repeats",
  "seed",
  "transfer_basis",
];
const COMMON_BASES = [
  "6-31G(d)",
  "6-31+G(d,p)",
  "6-311+G(2df,2p)",
  "def2-SVP",
  "def2-SVPD",
  "def2-TZVP",
  "def2-TZVPD",
  "cc-pVDZ",
  "cc-pVTZ",
  "aug-cc-pVTZ",
];

export async function newCampaignView(page, { query, signal }) {
  const earlier = query.has("from") ? await api(`/jobs/${Number(query.get("from"))}`, { signal }) : null;
  const datasets = (await api("/datasets", { signal })).filter((each) => !each.bonds);
  const fields = await fieldsOf("CampaignSpec");
  const spec = {
    ...Object.fromEntries(Object.entries(fields).map(([name, each]) => [name, each.default])),
    ...earlier?.spec,
  };

  const typed = (name, label, attributes = {}) =>
    field(
      name,
      label,
      h("input", { value: [spec[name] ?? ""].flat().join(":"), autocomplete: "off", ...attributes }),
      fields[name].description,
    );
  const chosen = (name, label) => field(name, label, select(fields[name].enum, spec[name]), fields[name].description);
  const codes = (name, legend) => {
    const all = fields[name].anyOf[1].enum;
    return choices(name, legend, all, spec[name].length ? spec[name] : all);
  };
  const earlierTests = spec.test.length ? { earlier: spec.test.join(" + ") } : {};
  const tests = select(
    { "": "None", ...earlierTests, ...Object.fromEntries(datasets.map((each) => [each.id, each.name])) },
    spec.test.length ? "earlier" : "",
  );
  const offerAsTest = (summary) => tests.append(h("option", { value: summary.id }, summary.name));

  const send = async (data) => {
    const ticked = Object.fromEntries(["dataset", "exchange", "correlation"].map((name) => [name, data.getAll(name)]));
    for (const [name, values] of Object.entries(ticked)) if (!values.length) throw refuse(name, "Tick at least one.");
    const job = await submit("calibration", {
      ...Object.fromEntries(TYPED.map((name) => [name, data.get(name).trim()]).filter(([, value]) => value)),
      ...ticked,
      weight: ticked.dataset.length > 1 ? ticked.dataset.map((id) => data.get(`weight ${id}`)) : [],
      test: data.get("test") === "earlier" ? spec.test : [data.get("test")].filter(Boolean),
      recalibrate: data.has("recalibrate"),
      cartesian: data.get("basis") === spec.basis ? spec.cartesian : null,
      bde: spec.bde,
    });
    location.hash = `#/jobs/${job.id}`;
  };

  const bounds = h("div.fields.three", {}, typed("a0", "a₀"), typed("ax", "aX"), typed("ac", "aC"));
  const level = h(
    "div.fields",
    {},
    typed("basis", "Basis", { list: "bases" }),
    chosen("loss", "Loss"),
    field("test", "Test set", tests, fields.test.description),
    typed("name", "Name"),
  );
  const search = [
    chosen("strategy", "Strategy"),
    typed("budget", "Budget"),
    typed("tolerance", "Tolerance"),
    typed("kappa", "Kappa"),
    typed("seed", "Seed"),
    typed("repeats", "Repeats"),
    typed("grid", "Grid"),
  ];
  const recalibrate = h(
    "label.choice",
    {},
    h("input", { type: "checkbox", name: "recalibrate", checked: spec.recalibrate }),
    fields.recalibrate.description,
  );
  fill(
    page,
    h("h1", {}, earlier ? `New campaign, from campaign ${earlier.id}` : "New campaign"),
    form(
      send,
      h(
        "div.columns",
        {},
        card("Reference data", datasetPicker(datasets, spec.dataset, spec.weight, ADVICE, offerAsTest)),
        card("Functional", codes("exchange", "Exchange"), codes("correlation", "Correlation"), bounds, level),
      ),
      h(
        "details.card",
        {},
        h("summary", {}, "Search settings and a second basis"),
        h("div.fields", {}, search, typed("transfer_basis", "Second basis", { list: "bases" }), recalibrate),
      ),
      h(
        "datalist",
        { id: "bases" },
        COMMON_BASES.map((value) => h("option", { value })),
      ),
      h("div.row", {}, h("button.primary", {}, "Start the campaign")),
    ),
  );
}
