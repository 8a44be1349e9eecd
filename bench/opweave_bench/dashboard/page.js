"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const results = data.run.results;
const filters = [...document.querySelectorAll("#filters select")];
const MAX_LEADS = 45, MAX_SERIES = 16, MAX_ROWS = 300;
const byId = (id) => document.getElementById(id);
const isNarrow = () => innerWidth < 640;

const nameOf = (r) => `${r.operator} ${r.element_type} ${r.layout}`.trim();
const keyOf = (r) => [r.suite, nameOf(r), r.elements, r.device].join("|");
const leadOf = (r) => (r.peers ? Math.min(...Object.values(r.peers)) / r.ours : undefined);
const fixed = (number) => (number === undefined ? "" : number.toFixed(2));
const geometricMean = (numbers) => Math.exp(numbers.reduce((sum, x) => sum + Math.log(x), 0) / numbers.length);
// Plotly reads a few HTML tags in its labels.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

function caseOf(r) {
  const [unit, name] = [[2 ** 20, " Mi"], [2 ** 10, " Ki"], [1, ""]].find(([size]) => r.elements >= 0.99 * size) ?? [];
  return unit ? `${nameOf(r)}, ${Math.round(r.elements / unit)}${name}` : nameOf(r);
}

function duration(seconds) {
  const [scale, unit] = [[1, "s"], [1e-3, "ms"], [1e-6, "µs"]].find(([size]) => seconds >= size) ?? [1e-9, "ns"];
  return `${Number((seconds / scale).toPrecision(3))} ${unit}`;
}

function element(tag, text, parent) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function fillTable(id, headings, rows) {
  const table = byId(id);
  table.replaceChildren();
  if (rows.length === 0) return;
  const head = table.createTHead().insertRow();
  for (const heading of headings) element("th", heading, head);
  const body = table.createTBody();
  for (const { cells, isLoss } of rows.slice(0, MAX_ROWS)) {
    const row = body.insertRow();
    row.classList.toggle("loss", isLoss);
    for (const cell of cells) element("td", cell, row);
  }
}

function note(id, shown, total, which) {
  byId(id).textContent = total === 0 ? "Nothing to show for this selection."
    : total > shown ? `The ${shown} ${which} of ${total}; filter to see others.` : "";
}

function draw(id, traces, layout) {
  byId(id).hidden = traces.length === 0;
  // A plot that is drawn while hidden would keep a default width.
  if (traces.length === 0) return Plotly.purge(id);
  const defaults = { margin: { t: 30, r: 10, l: 10, b: 45 }, font: { size: isNarrow() ? 9 : 12 }, dragmode: false };
  Plotly.react(id, traces, { ...defaults, ...layout }, { responsive: true, displayModeBar: false });
}

function showLeads(cases) {
  const compared = cases.filter((r) => r.peers);
  const shown = compared.slice(0, MAX_LEADS);
  const peers = [...new Set(shown.flatMap((r) => Object.keys(r.peers)))].sort();
  const traces = peers.map((peer) => {
    const own = shown.filter((r) => peer in r.peers);
    return { name: asText(peer), mode: "markers", marker: { size: 9 }, x: own.map((r) => r.peers[peer] / r.ours),
      y: own.map((r) => shown.indexOf(r)), text: own.map((r) => asText(caseOf(r))), hovertemplate: "%{text}: %{x:.2f}" };
  });
  const leads = traces.flatMap((trace) => trace.x);
  const range = [Math.min(0.5, ...leads) / 1.2, Math.max(2, ...leads) * 1.2];
  const label = (r) => asText(isNarrow() ? caseOf(r).replace(` ${r.layout}`, "") : caseOf(r));
  note("leads-note", MAX_LEADS, compared.length, "smallest");
  draw("leads", traces, {
    height: 110 + 19 * shown.length, showlegend: true, legend: { orientation: "h", yanchor: "bottom", y: 1 },
    xaxis: { type: "log", range: range.map(Math.log10), tickvals: [0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 64, 256] },
    yaxis: { tickvals: shown.map((_, row) => row), ticktext: shown.map(label), range: [shown.length, -1],
      automargin: true, zeroline: false },
    shapes: [{ type: "rect", x0: range[0], x1: 1, yref: "paper", y0: 0, y1: 1, fillcolor: "#fdecea", line: { width: 0 }, layer: "below" }],
  });
}

/** The layout of such a case starts with the name of its variation. */
function showShapes(cases) {
  const swept = cases.filter((r) => r.suite.startsWith("shapes on ") && r.peers);
  const variationOf = (r) => r.layout.split(":")[0];
  const operators = [...new Set(swept.map((r) => r.operator))];
  const variations = [...new Set(swept.map(variationOf))].sort();
  const suites = [...Map.groupBy(swept, (r) => r.suite)];
  const layout = { height: 150 + 15 * operators.length, annotations: [], grid: { rows: 1, columns: suites.length || 1 },
    margin: { t: 110, r: 10, l: 10, b: 30 }, yaxis: { range: [operators.length - 0.5, -0.5], automargin: true, dtick: 1 } };
  const traces = suites.map(([suite, own], index) => {
    // The cases come worst first, so of several sizes the worst is shown.
    const cells = operators.map((name) => variations.map((kind) => own.find((r) => r.operator === name && variationOf(r) === kind)));
    const axis = index === 0 ? "" : index + 1;
    layout[`xaxis${axis}`] = { side: "top", tickangle: -45, dtick: 1 };
    layout.annotations.push({ text: asText(suite), xref: `x${axis} domain`, x: 0.5, yref: "paper", y: 0, yanchor: "top", showarrow: false });
    return { type: "heatmap", xaxis: `x${axis}`, x: variations.map(asText), y: operators.map(asText),
      z: cells.map((row) => row.map((r) => (r ? Math.log2(leadOf(r)) : null))), zmin: -2, zmax: 2,
      text: cells.map((row) => row.map((r) => (r ? `${asText(caseOf(r))}: ${fixed(leadOf(r))}` : ""))),
      colorscale: [[0, "#b2182b"], [0.5, "#f7f7f7"], [1, "#2166ac"]], showscale: index === 0, xgap: 1, ygap: 1,
      colorbar: { tickvals: [-2, -1, 0, 1, 2], ticktext: ["0.25", "0.5", "1", "2", "4"], lenmode: "pixels", len: 150, y: 1, yanchor: "top" },
      hoverongaps: false, hovertemplate: "%{text}<extra></extra>" };
  });
  byId("shapes-section").hidden = swept.length === 0;
  draw("shapes", traces, layout);
}

function showThroughput(cases) {
  const streams = cases.some((r) => r.bytes);
  const work = (r) => (streams ? r.bytes : r.operations);
  const measured = cases.filter(work).sort((a, b) => work(a) - work(b));
  const series = [...Map.groupBy(measured, nameOf)];
  const traces = series.slice(0, MAX_SERIES).map(([name, own]) => (
    { name: asText(name), mode: "lines+markers", x: own.map(work), y: own.map((r) => work(r) / r.ours / 1e9) }));
  // The best limit that was seen near each size.
  const limits = [...Map.groupBy(measured.filter((r) => r.limit), (r) => Math.round(Math.log2(work(r)) / 2)).values()]
    .map((near) => near.reduce((a, b) => (work(a) / a.limit > work(b) / b.limit ? a : b)));
  if (limits.length > 0) {
    traces.unshift({ name: "limit", mode: "lines+markers", line: { color: "black", dash: "dash" },
      x: limits.map(work), y: limits.map((r) => work(r) / r.limit / 1e9) });
  }
  note("throughput-note", MAX_SERIES, series.length, "first");
  draw("throughput", traces, {
    height: isNarrow() ? 620 : 460, showlegend: true, legend: isNarrow() ? { orientation: "h", y: -0.2 } : {},
    xaxis: { type: "log", dtick: 1, exponentformat: "SI", title: { text: streams ? "bytes per call" : "operations per call" } },
    yaxis: { rangemode: "tozero", automargin: true, title: { text: streams ? "GB/s" : "GFLOP/s" } },
  });
}

function showComparison(cases) {
  const before = new Map((data.baseline?.results ?? []).map((r) => [keyOf(r), r.ours]));
  const rows = cases.filter((r) => before.has(keyOf(r))).map((r) => {
    const ratio = r.ours / before.get(keyOf(r));
    const isLoss = ratio > data.regression;
    return { ratio, isLoss, cells: [caseOf(r), duration(before.get(keyOf(r))), duration(r.ours), fixed(ratio), isLoss ? "regression" : ""] };
  }).sort((a, b) => b.ratio - a.ratio);
  const percent = Math.round(100 * (data.regression - 1));
  byId("comparison-note").textContent = data.baseline
    ? `${rows.filter((row) => row.isLoss).length} of ${rows.length} cases are over ${percent}% slower than on ${describe(data.baseline)}.`
    : "Choose the JSON file of an earlier run.";
  fillTable("comparison", ["case", "baseline", "now", "time ratio", ""], rows);
}

function showSummary(cases) {
  const leads = cases.filter((r) => r.peers).map(leadOf);
  const figures = { Cases: cases.length };
  if (leads.length > 0) {
    Object.assign(figures, { "Mean lead": fixed(geometricMean(leads)), "Worst lead": fixed(Math.min(...leads)),
      Losses: leads.filter((lead) => lead < 1).length });
  }
  byId("summary").replaceChildren();
  for (const [name, figure] of Object.entries(figures)) {
    const tile = element("div", "", byId("summary"));
    element("dt", name, tile);
    element("dd", figure, tile);
  }
}

function showCases(cases) {
  const peers = [...new Set(cases.flatMap((r) => Object.keys(r.peers ?? {})))].sort();
  note("cases-note", MAX_ROWS, cases.length, "worst");
  fillTable("cases", ["case", "opweave", ...peers, "lead", "of the limit"], cases.map((r) => ({
    isLoss: leadOf(r) < 1,
    cells: [caseOf(r), duration(r.ours), ...peers.map((peer) => (r.peers?.[peer] ? duration(r.peers[peer]) : "")),
      fixed(leadOf(r)), r.limit ? `${Math.round(100 * r.limit / r.ours)}%` : ""],
  })));
}

function describe(run) {
  return `${run.date}, ${run.processor}, ${run.instruction_set}, ${run.threads} threads`;
}

/** Each filter offers what those before it leave. */
function update() {
  let cases = results;
  for (const select of filters) {
    const choices = [...new Set(cases.map((r) => r[select.name]))];
    const chosen = select.value || (select.name === "suite" && select.length === 0 ? choices[0] : "");
    select.replaceChildren(new Option("all", ""), ...choices.sort().map((choice) => new Option(choice)));
    select.value = choices.includes(chosen) ? chosen : "";
    if (select.value) cases = cases.filter((r) => r[select.name] === select.value);
  }
  const rank = (r) => leadOf(r) ?? 1e6 + (r.limit ? r.limit / r.ours : 1e3);
  cases = cases.toSorted((a, b) => rank(a) - rank(b));
  for (const show of [showSummary, showLeads, showShapes, showThroughput, showComparison, showCases]) show(cases);
}

byId("machine").textContent =
  `${describe(data.run)}. ${Object.entries(data.run.versions ?? {}).map((pair) => pair.join(" ")).join(", ")}.`;
byId("filters").addEventListener("change", update);
byId("baseline").addEventListener("change", async ({ target }) => {
  try {
    const run = JSON.parse(await target.files[0].text());
    if (!Array.isArray(run.results)) throw new Error("it has no results");
    data.baseline = run;
    update();
  } catch (error) {
    byId("comparison-note").textContent = `That is not a result of opweave bench --json: ${error.message}`;
  }
});
update();
