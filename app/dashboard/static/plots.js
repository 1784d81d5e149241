// Drawing the server's figures in the page's colours. Each is drawn when it comes near the screen.
import { h } from "./dom.js";

let loading;

function plotly() {
  loading ??= new Promise((resolve, reject) => {
    if (window.Plotly) return resolve();
    const onerror = () => reject((loading = null));
    document.head.append(h("script", { src: "static/plotly.min.js", onload: resolve, onerror }));
  });
  return loading;
}

async function draw(plot) {
  await plotly();
  if (!plot.isConnected) return;
  const { color, borderTopColor: line } = getComputedStyle(plot.parentElement);
  const { data, layout } = structuredClone(plot.figure);
  const axis = { gridcolor: line, zerolinecolor: line, linecolor: line, automargin: true };
  const themed = {
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
    font: { color, family: "system-ui, sans-serif", size: 12 },
    margin: { l: 50, r: 10, t: 28, b: 44 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    uirevision: "kept",
  };
  const buttons = [["zoom2d", "pan2d", "resetScale2d", "toImage"]];
  await Plotly.react(plot, data, themed, { responsive: true, displaylogo: false, modeBarButtons: buttons });
}

const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearScreen.unobserve(target);
      draw(target).catch(() => setTimeout(() => nearScreen.observe(target), 2000));
    }
  },
  { rootMargin: "600px" },
);

export function redrawFigures() {
  document.querySelectorAll(".plot").forEach((plot) => nearScreen.observe(plot));
}

export function releaseFigures(root) {
  for (const plot of root.querySelectorAll(".plot")) {
    nearScreen.unobserve(plot);
    window.Plotly?.purge(plot);
  }
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawFigures);
addEventListener("beforeprint", () => document.querySelectorAll(".plot").forEach(draw));

// Makes `grid` show these figures, and redraws only those that have changed.
export function showFigures(grid, figures) {
  const cards = figures.map((figure) => {
    const box = grid.querySelector(`[data-figure="${figure.id}"]`) ?? h("figure.card", { "data-figure": figure.id });
    const plot = box.querySelector(".plot") ?? h("div.plot", { role: "img" });
    const text = JSON.stringify(figure);
    if (plot.text !== text) {
      Object.assign(plot, { figure, text, ariaLabel: figure.title });
      box.replaceChildren(
        h("figcaption", {}, h("h2", {}, figure.title), figure.caption && h("p", {}, figure.caption)),
        plot,
      );
      nearScreen.observe(plot);
    }
    return box;
  });
  if (cards.length !== grid.children.length || cards.some((box, index) => box !== grid.children[index])) {
    grid.replaceChildren(...cards);
  }
  return grid;
}
