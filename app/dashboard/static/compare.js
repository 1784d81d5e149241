// Finished campaigns side by side.
import { api } from "./api.js";
import { card, fill, fixed, h, jobTitle, table } from "./dom.js";
import { showFigures } from "./plots.js";
import { levelOf, pairOf } from "./results.js";

const COLOURS = ["#2f8fd0", "#e08a00", "#009e73", "#cc79a7", "#d55e00", "#8a919b"];
const weight = (name) => (r) => [
  fixed(r.best[name], 4),
  r.trust && h("small", {}, r.trust.intervals[name].map((end) => fixed(end, 3)).join(" to ")),
];
const ROWS = {
  Dataset: (r) => r.settings.dataset,
  Basis: (r) => levelOf(r.settings),
  Loss: (r) => `${r.loss.toUpperCase()}, in ${r.unit}`,
  Pair: (r) => pairOf(r.best),
  "a₀": weight("a0"),
  aX: weight("ax"),
  aC: weight("ac"),
  RMSE: (r) => fixed(r.best.rmse, 3),
  MAE: (r) => fixed(r.best.mae, 3),
  "Cross-validated RMSE": (r) => fixed(r.trust?.cross_validated.rmse, 3),
  "Test RMSE": (r) => fixed(r.test?.rmse, 3),
  "B3LYP's RMSE": (r) => fixed(r.baselines.B3LYP.rmse, 3),
  "PBE0's RMSE": (r) => fixed(r.baselines.PBE0.rmse, 3),
  Sweeps: (r) => String(r.sweeps),
};

const asPlotText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

export async function compareView(page, { query, signal }) {
  const ids = (query.get("ids") ?? "").split(",").map(Number).filter(Boolean).slice(0, 12);
  const all = await Promise.all(ids.map((id) => api(`/jobs/${id}`, { signal })));
  const jobs = all.filter((job) => job.result?.kind === "calibration");
  if (!jobs.length) throw new Error("Tick two or more finished campaigns in the list to compare them.");
  const columns = jobs.map((job) => ({
    title: h("a", { href: `#/jobs/${job.id}` }, jobTitle(job)),
    cell: ([, read]) => read(job.result),
  }));
  const grid = h("div.columns");
  fill(
    page,
    h("h1", {}, "Compare"),
    card(null, table([{ title: "", style: "soft", cell: ([label]) => label }, ...columns], Object.entries(ROWS))),
    grid,
  );

  const own = await Promise.all(
    jobs.map(async (job) =>
      (await api(`/jobs/${job.id}/figures`, { signal })).find((each) => each.id === "convergence"),
    ),
  );
  const data = own.map((figure, index) => {
    const best = figure.data.at(-1);
    return {
      ...best,
      mode: "lines+markers",
      name: asPlotText(jobTitle(jobs[index])),
      line: { ...best.line, color: COLOURS[index % COLOURS.length] },
    };
  });
  const label = [...new Set(own.map((figure) => figure.layout.yaxis.title.text))].join(" or ");
  showFigures(grid, [
    {
      ...own[0],
      data,
      layout: {
        xaxis: { title: { text: "Sweep" }, dtick: jobs.every((job) => job.sweeps < 15) ? 1 : null },
        yaxis: { title: { text: label } },
      },
    },
  ]);
}
