// <line-chart figure="JSON"> draws a figure, again when it changes, and lets the reader explore it.
// The values under the pointer stand in the legend, where nothing can hide or clip them.
"use strict";

const SPANS = {
  Hour: HOUR,
  Day: DAY,
  Week: 7 * DAY,
  Month: 30 * DAY,
  Year: 365 * DAY,
  All: Infinity,
};
const PAPER_WIDTH = 660;
const LEAST_DRAG = 12;

// What the reader has chosen holds for all charts: the time range, and the lines singled out.
const chosen = { range: null, names: {} };

function choose(change) {
  Object.assign(chosen, change);
  for (const chart of document.querySelectorAll("line-chart")) chart.draw();
}

function element(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children);
  return node;
}

class LineChart extends HTMLElement {
  static observedAttributes = ["figure"];
  yTitle = element("span", { className: "y title" });
  place = element("p", { className: "place" });
  spans = element("span", { className: "spans" });
  legend = element("div", { className: "legend" });
  cursor = shape("g", { class: "cursor" });
  svg = shape("svg", { tabindex: 0, role: "img" });

  constructor() {
    super();
    this.svg.onpointerdown = (event) => this.press(event);
    this.svg.onpointermove = (event) => this.point(event);
    this.svg.onpointerup = (event) => this.release(event);
    this.svg.onpointercancel = () => this.forget();
    this.svg.onpointerleave = (event) => event.pointerType === "mouse" && this.forget();
    this.svg.onkeydown = (event) => this.type(event);
    this.svg.ondblclick = () => choose({ range: null });
  }

  connectedCallback() {
    const bar = element("div", { className: "bar" }, this.yTitle, this.spans);
    this.replaceChildren(bar, this.svg, this.place, this.legend);
    resized.observe(this);
  }

  disconnectedCallback() {
    resized.unobserve(this);
  }

  attributeChangedCallback() {
    this.figure = null;
    if (this.plot) this.draw();
  }

  draw(width = this.checkVisibility() ? this.clientWidth : 0) {
    if (!width) return;
    const figure = (this.figure ??= parseFigure(this.getAttribute("figure")));
    const names = chosen.names[figure.family] ?? [];
    const shown = (line) => !names.length || line.reference || names.includes(line.name);
    const height = width === PAPER_WIDTH ? 180 : width < 500 ? 210 : 240;
    this.plot = new Plot(figure, figure.lines.filter(shown), this.range(), width, height);
    this.svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.yTitle.textContent = figure.y.title;
    this.svg.ariaLabel = `${figure.y.title}. The arrow keys read values, and + and - zoom.`;
    this.svg.replaceChildren(...this.plot.draw(), this.cursor);
    this.makeButtons();
    figure.lines.forEach((line, i) => (this.legend.children[i].ariaPressed = shown(line)));
    this.read();
    this.toggleAttribute("drawn", true);
  }

  range() {
    const { xs, x } = this.figure;
    const [first, last] = [xs.packed[0], xs.packed.at(-1)];
    const range = x.period ? (chosen.range ?? { span: x.opening_span || Infinity }) : {};
    const from = Math.max(range.from ?? last - (range.span ?? Infinity), first);
    const to = Math.min(range.to ?? last, last);
    if (from >= to) return [first, last];
    const after = xs.packed.findIndex((value) => value > from);
    const lacksPoints = !(xs.packed[after + 1] <= to);
    return lacksPoints
      ? [xs.packed[after - 1], xs.packed.find((value) => value >= to)]
      : [from, to];
  }

  // Buttons are made again only when they differ, so that they keep the focus.
  makeButtons() {
    const { xs, x, lines } = this.figure;
    const whole = xs.packed.at(-1) - xs.packed[0];
    const suits = (span) => x.period && span >= 5 * x.period && (span < whole || span === Infinity);
    const spans = Object.keys(SPANS).filter((name) => suits(SPANS[name]));
    const key = JSON.stringify([spans, lines.map((line) => [line.name, line.colour])]);
    if (key !== this.key) {
      const onclick = ({ target }) => choose({ range: { span: SPANS[target.textContent] } });
      this.spans.replaceChildren(...spans.map((name) => element("button", { onclick }, name)));
      this.legend.replaceChildren(...lines.map((line) => this.legendButton(line)));
      this.legend.classList.toggle(
        "long",
        lines.some((line) => line.sides || line.margins),
      );
    }
    this.key = key;
    const span = chosen.range ? chosen.range.span : x.opening_span || Infinity;
    for (const button of this.spans.children)
      button.ariaPressed = SPANS[button.textContent] === span;
  }

  legendButton({ name, colour, stroke, reference }) {
    const onclick = () => {
      const { family } = this.figure;
      const names = chosen.names[family] ?? [];
      const others = names.filter((other) => other !== name);
      choose({
        names: { ...chosen.names, [family]: names.includes(name) ? others : [...names, name] },
      });
    };
    const label = element(
      "span",
      { className: `named ${stroke}`, style: `--colour: ${colour}` },
      name,
    );
    return element("button", { onclick, disabled: reference }, label, element("data", {}));
  }

  // Show the values at the point that the reader is on, or else at the one that the figure names.
  read() {
    const { figure, plot } = this;
    const pointed = plot.xs.indexOf(this.pointed);
    const within = plot.first <= pointed && pointed <= plot.last;
    const index = (this.index = within ? pointed : (figure.opening_point ?? plot.last));
    this.cursor.replaceChildren(...(within ? plot.cursor(index) : []));
    this.place.textContent = `${figure.x.name} ${formatValue(figure.x, plot.xs[index])}`;
    figure.lines.forEach(({ values, margins, sides }, i) => {
      const side = { 1: "bought at ", "-1": "sold at " }[sides?.packed[index]] ?? "";
      const margin = margins ? ` ±${formatValue(figure.y, margins.packed[index])}` : "";
      const value = values.packed[index];
      const text = Number.isNaN(value) ? "–" : side + formatValue(figure.y, value) + margin;
      this.legend.children[i].lastChild.textContent = text;
    });
  }

  across(event) {
    const { left, width } = this.svg.getBoundingClientRect();
    const place = ((event.clientX - left) / width) * this.plot.width;
    return Math.min(Math.max(place, this.plot.left), this.plot.right);
  }

  press(event) {
    this.pressed = this.figure.x.period && !event.button ? this.across(event) : null;
    this.svg.setPointerCapture(event.pointerId);
    this.point(event);
  }

  point(event) {
    this.pointed = this.plot.xs[this.plot.nearest(this.across(event))];
    this.read();
    if (this.pressed) this.cursor.append(this.plot.selection(this.pressed, this.across(event)));
  }

  release(event) {
    const { plot, pressed } = this;
    const ends = [pressed, this.across(event)].sort((a, b) => a - b);
    this.pressed = null;
    if (pressed && ends[1] - ends[0] >= LEAST_DRAG)
      this.zoom(...ends.map((end) => plot.nearest(end)));
    this.read();
  }

  forget() {
    this.pressed = this.pointed = null;
    this.read();
  }

  type(event) {
    const { first, last, xs } = this.plot;
    const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    const scale = this.figure.x.period && { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(steps || scale)) return;
    event.preventDefault();
    const stride = event.shiftKey ? Math.ceil((last - first) / 20) : 1;
    const index = Math.min(Math.max(this.index + (steps ?? 0) * stride, first), last);
    this.pointed = xs[index];
    if (scale) {
      const [before, after] = [index - first, last - index].map((bars) => Math.ceil(bars * scale));
      this.zoom(Math.max(index - before, 0), Math.min(index + after, xs.length - 1));
    }
    this.read();
  }

  zoom(first, last) {
    if (first < last) choose({ range: { from: this.plot.xs[first], to: this.plot.xs[last] } });
  }
}

// Drawing changes a chart's height, which an observer may not do while it is being called.
const resized = new ResizeObserver((entries) => {
  const changed = entries.filter(({ target }) => target.clientWidth !== target.plot?.width);
  setTimeout(() => printing || changed.forEach(({ target }) => target.draw()));
});
addEventListener("toggle", () => printing || choose({}), true);

// Paper has no way to open a section, and is laid out without telling the observer.
let printing = null;
addEventListener("beforeprint", () => {
  printing ??= [...document.querySelectorAll("details:not([open])")];
  for (const section of printing) section.open = true;
  for (const chart of document.querySelectorAll("line-chart")) chart.draw(PAPER_WIDTH);
});
addEventListener("afterprint", () => {
  for (const section of printing ?? []) section.open = false;
  printing = null;
  choose({});
});

customElements.define("line-chart", LineChart);
