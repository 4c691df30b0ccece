// <plotly-chart figure="JSON"> draws a figure in the page's theme, and again when it changes.
"use strict";

const dark = matchMedia("(prefers-color-scheme: dark)");
const touch = matchMedia("(pointer: coarse)");
const charts = () => [...document.querySelectorAll("plotly-chart")];
const picked = new Set(); // The legend groups that the reader has singled out, in every chart.

const AXIS = {
  automargin: true,
  gridcolor: "var(--grid)",
  zerolinecolor: "var(--muted)",
  title: { standoff: 8, font: { size: 12 } },
  exponentformat: "power",
  minexponent: 5,
  separatethousands: true,
  ticks: "",
  ticklabelstandoff: 4,
  spikecolor: "var(--muted)",
  spikethickness: -1,
};
const TEMPLATE = {
  data: { scatter: [{ line: { width: 1.6 }, marker: { size: 6 } }] },
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: "var(--muted)" },
    paper_bgcolor: "var(--card)",
    plot_bgcolor: "var(--card)",
    margin: { l: 8, r: 8, t: 8, b: 8 },
    showlegend: false,
    hovermode: "x unified",
    hoverlabel: {
      bgcolor: "var(--card)",
      bordercolor: "var(--grid)",
      font: { color: "var(--ink)" },
      namelength: -1,
    },
    xaxis: AXIS,
    yaxis: AXIS,
  },
};
const CONFIG = { displayModeBar: false, showTips: false, showAxisRangeEntryBoxes: false };

// Plotly cannot read CSS variables, so they are looked up for it.
function themed(json) {
  const style = getComputedStyle(document.body);
  const resolve = (value) =>
    Array.isArray(value)
      ? value.map(resolve)
      : (value?.replace?.(/var\((.+?)\)/, (_, name) => style.getPropertyValue(name)) ?? value);
  return JSON.parse(json, (key, value) => (key.includes("color") ? resolve(value) : value));
}

// Plotly would show a number of milliseconds in the reader's time zone.
const utc = (time) => (typeof time === "number" ? new Date(time).toISOString().slice(0, -1) : time);

function legendButton(trace) {
  const name = trace.legendgroup;
  const button = document.createElement("button");
  button.textContent = name;
  button.className = `named ${trace.line?.dash ?? ""}`;
  button.style.setProperty("--pen", trace.line?.color ?? trace.marker?.color);
  button.onclick = () => {
    picked.delete(name) || picked.add(name);
    redrawAll();
  };
  return button;
}

class Chart extends HTMLElement {
  static observedAttributes = ["figure"];
  legend = Object.assign(document.createElement("div"), { className: "legend" });
  plot = document.createElement("div");

  connectedCallback() {
    this.replaceChildren(this.legend, this.plot);
    nearby.observe(this);
    resized.observe(this);
  }

  disconnectedCallback() {
    nearby.unobserve(this);
    resized.unobserve(this);
    Plotly.purge(this.plot);
  }

  attributeChangedCallback() {
    this.stale = true;
    drawSoon();
  }

  async draw() {
    this.stale = false;
    this.width = this.clientWidth;
    const { data, layout } = themed(this.getAttribute("figure"));
    if (layout.xaxis?.type === "date") for (const trace of data) trace.x = trace.x.map(utc);
    if (layout.xaxis?.tickangle === 0) layout.xaxis.nticks = Math.max(this.width / 90, 3) | 0;
    this.showPicked(data);
    const height = layout.height ?? parseInt(getComputedStyle(this).getPropertyValue("--height"));
    const shared = {
      template: themed(JSON.stringify(TEMPLATE)),
      uirevision: "kept", // Zoom outlives new data.
      dragmode: touch.matches ? false : "zoom", // A finger scrolls the page.
    };
    await Plotly.react(this.plot, data, { ...shared, ...layout, height, width: this.width }, CONFIG);
    this.toggleAttribute("drawn", true);
  }

  showPicked(traces) {
    const grouped = traces.filter((trace) => trace.legendgroup);
    const groups = new Map(grouped.map((trace) => [trace.legendgroup, trace]));
    const choosing = [...groups.keys()].some((name) => picked.has(name));
    const shown = (name) => !choosing || picked.has(name);
    for (const trace of grouped) trace.visible = shown(trace.legendgroup);

    const key = JSON.stringify([dark.matches, ...groups.keys()]);
    if (key !== this.legendKey && groups.size > 1) {
      this.legend.replaceChildren(...[...groups.values()].map(legendButton));
    }
    this.legendKey = key;
    for (const button of this.legend.children) button.ariaPressed = shown(button.textContent);
  }
}

// One chart at a time, so that the page stays responsive. Out of sight, each is drawn only once.
let drawing = false;
let pressed = false;
function drawSoon() {
  if (drawing) return;
  drawing = true;
  setTimeout(async () => {
    const stale = pressed ? [] : charts().filter((chart) => chart.stale);
    const next = stale.find((c) => c.near) ?? stale.find((c) => !c.hasAttribute("drawn"));
    await next?.draw().catch(reportError);
    drawing = false;
    if (next) drawSoon();
  });
}

function redrawAll() {
  for (const chart of charts()) chart.stale = true;
  drawSoon();
}

const nearby = new IntersectionObserver(
  (entries) => {
    for (const entry of entries) entry.target.near = entry.isIntersecting;
    drawSoon();
  },
  { rootMargin: "400px" },
);
const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) target.stale ||= target.width !== target.clientWidth;
  drawSoon();
});

// Drawing in the middle of a drag would lose the zoom.
for (const type of ["pointerdown", "pointerup", "pointercancel", "contextmenu", "blur"]) {
  addEventListener(type, () => {
    pressed = type === "pointerdown";
    drawSoon();
  });
}
dark.addEventListener("change", redrawAll);
customElements.define("plotly-chart", Chart);
