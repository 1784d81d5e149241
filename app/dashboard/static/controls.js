// The parts of forms.
import { api } from "./api.js";
import { duration, fill, h } from "./dom.js";

const problem = (name) => h("small.bad", { id: `${name}-problem`, role: "alert" });

export function field(name, label, control, hint) {
  Object.assign(control, { id: name, name }).setAttribute("aria-describedby", `${name}-problem`);
  return h("div.field", {}, h("label", { for: name }, label), control, hint && h("small", {}, hint), problem(name));
}

export function select(options, value) {
  const entries = Array.isArray(options) ? options.map((each) => [each, each]) : Object.entries(options);
  return h(
    "select",
    {},
    entries.map(([key, label]) => h("option", { value: key, selected: key === value }, label)),
  );
}

export function choices(name, legend, options, chosen) {
  const boxes = options.map((value) =>
    h("label.choice", {}, h("input", { type: "checkbox", name, value, checked: chosen.includes(value) }), value),
  );
  return h("fieldset", {}, h("legend", {}, legend), boxes, h("div", {}, problem(name)));
}

// A form whose `send` may be refused: each message then stands beside its field.
export function form(send, ...children) {
  const general = h("p.bad", { role: "alert" });
  const element = h("form.stack", { novalidate: true }, children, general);
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.querySelectorAll("[id$=-problem]").forEach((each) => fill(each));
    element.querySelectorAll("[aria-invalid]").forEach((each) => (each.ariaInvalid = null));
    fill(general);
    element.ariaBusy = "true";
    try {
      await send(new FormData(element));
    } catch (error) {
      const placed = Object.entries(error.fields ?? {}).filter(
        ([name]) => name && element.querySelector(`#${name}-problem`),
      );
      for (const [name, message] of placed.reverse()) {
        fill(element.querySelector(`#${name}-problem`), message)
          .closest("details")
          ?.setAttribute("open", "");
        const control = element.querySelector(`[name=${name}]`);
        if (control) Object.assign(control, { ariaInvalid: "true" }).focus();
      }
      if (!placed.length) fill(general, error.message);
    }
    element.ariaBusy = null;
  });
  return element;
}

export const refuse = (name, message) => Object.assign(new Error(message), { fields: { [name]: message } });

export function progressOf(job) {
  const { stage, done, total, seconds_left } = job.progress ?? { stage: "Waiting for a worker", done: 0, total: 1 };
  const left = seconds_left == null ? "" : `about ${duration(seconds_left)} left`;
  return {
    bar: h("progress", { value: done, max: total || 1, "aria-label": stage }),
    stage,
    count: job.progress ? `${done} of ${total}` : "",
    left,
  };
}

export function sizeOf({ reactions, distances, bonds, species }) {
  return Object.entries({ reactions, distances, bonds, species })
    .filter(([, count]) => count)
    .map(([what, count]) => `${count} ${what}`)
    .join(", ");
}

async function filesUnder(entry) {
  if (entry.isFile)
    return [[entry.fullPath.slice(1), await new Promise((resolve, reject) => entry.file(resolve, reject))]];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) {
    found.push(...(await Promise.all(batch.filter((each) => each.name !== ".git").map(filesUnder))).flat());
  }
  return found;
}

// Takes a folder, its files, a zip or JSON, and shows the server's check of it at once.
function dropZone(advice, accept) {
  const outcome = h("div", { role: "status" });
  const upload = async (files) => {
    if (!files.length) return;
    fill(outcome, h("p.soft", {}, "Checking…"));
    const body = new FormData();
    files.forEach(([path, file]) => body.append("files", file, path));
    try {
      const summary = await api("/datasets", { method: "POST", body });
      const notes = summary.notes.slice(0, 8).map((note) => h("li", {}, note));
      fill(outcome, h("p.good", {}, `${summary.name} is sound: ${sizeOf(summary)}.`), h("ul.soft", {}, notes));
      accept(summary);
    } catch (error) {
      const problems = (error.problems ?? []).map(({ file, line, message }) =>
        h("li", {}, h("b", {}, line ? `${file}, line ${line}: ` : `${file}: `), message),
      );
      fill(
        outcome,
        h("p.bad", {}, problems.length ? "Mend these, and drop it in again:" : error.message),
        h("ul", {}, problems),
      );
    }
  };
  const picker = (label, attributes) => {
    const onchange = async ({ target }) => {
      await upload([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
      target.value = "";
    };
    const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
    return [input, h("button", { type: "button", onclick: () => input.click() }, label), " "];
  };
  const zone = h(
    "div.drop",
    {},
    h("p", {}, advice),
    picker("Choose files", { multiple: true }),
    picker("Choose a folder", { webkitdirectory: true }),
    outcome,
  );
  zone.ondragover = zone.ondragleave = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
  };
  zone.ondrop = async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const items = [...event.dataTransfer.items]
      .filter((item) => item.kind === "file")
      .map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
    upload(
      (await Promise.all(items.map((each) => (each instanceof File ? [[each.name, each]] : filesUnder(each))))).flat(),
    );
  };
  return zone;
}

// Ticks datasets, with a weight for each if `weights` is given. One that is dropped in becomes the only one ticked.
export function datasetPicker(datasets, chosen, weights, advice, onAdded = () => {}) {
  const row = (summary, index) => {
    const weight = h("input", {
      type: "number",
      name: `weight ${summary.id}`,
      step: "any",
      min: 0,
      value: weights?.[index] ?? 1,
      "aria-label": `Weight of ${summary.name}`,
      title: "Weight",
    });
    const box = h("input", { type: "checkbox", name: "dataset", value: summary.id, checked: index >= 0 });
    const subsets = Object.entries(summary.subsets ?? {}).map(([name, count]) => [
      `${summary.id}:${name}`,
      `${name} (${count})`,
    ]);
    const part = Object.assign(select(Object.fromEntries([[summary.id, "All subsets"], ...subsets])), {
      ariaLabel: `Subset of ${summary.name}`,
    });
    part.onchange = () => {
      Object.assign(box, { value: part.value, checked: true });
      weight.name = `weight ${part.value}`;
    };
    const label = h("label.choice.grow", {}, box, h("span", {}, summary.name, " ", h("small", {}, sizeOf(summary))));
    return h("div.row", {}, label, subsets.length > 1 && part, weights && weight);
  };
  const missing = chosen.filter((id) => !datasets.some((each) => each.id === id)).map((id) => ({ id, name: id }));
  const list = h(
    "div.sets",
    {},
    [...missing, ...datasets].map((summary) => row(summary, chosen.indexOf(summary.id))),
  );
  const showWeights = () => {
    const several = list.querySelectorAll(":checked").length > 1;
    list
      .querySelectorAll("[type=number]")
      .forEach((input) => (input.hidden = !several || !input.parentElement.querySelector(":checked")));
  };
  const accept = (summary) => {
    for (const box of list.querySelectorAll("[type=checkbox]")) {
      box.checked = false;
      if (box.value === summary.id) box.closest(".row").remove();
    }
    list.prepend(row(summary, 0));
    list.scrollTop = 0;
    showWeights();
    onAdded(summary);
  };
  list.onchange = showWeights;
  showWeights();
  return [list, problem("dataset"), problem("weight"), dropZone(advice, accept)];
}
