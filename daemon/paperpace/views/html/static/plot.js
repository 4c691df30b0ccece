// Draws a figure of `views/charts/figure.py` as SVG.
"use strict";

const MARGIN = { top: 8, right: 10, bottom: 22 };
const LETTER_WIDTH = 7;
const X_TICK_WIDTH = 62;
const Y_TICK_HEIGHT = 26;
const LEAST_GAP_WIDTH = 3;
const MOST_DOTS = 40;
const MOST_TRADES = 600;

function parseFigure(json) {
  return JSON.parse(json, function decode(key, value) {
    if (key !== "packed") return value;
    let total = 0;
    const changes = value.split(" ");
    return Float64Array.from(changes, (change) => (change ? (total += +change) * this.step : NaN));
  });
}

function shape(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

class Plot {
  // `range` is the part of the x axis to show, and holds two of its values or more.
  constructor(figure, lines, [from, to], width, height) {
    Object.assign(this, { figure, lines, from, to, width, height, xs: figure.xs.packed });
    this.first = this.xs.findIndex((x) => x >= from);
    this.last = this.xs.findLastIndex((x) => x <= to);
    this.bottom = height - MARGIN.bottom - (figure.x.title ? 16 : 0);
    [this.low, this.high] = this.extent();
    this.yTicks = ticks(figure.y, this.low, this.high, (this.bottom - MARGIN.top) / Y_TICK_HEIGHT);
    this.left = 10 + LETTER_WIDTH * Math.max(2, ...this.yTicks.map(([, label]) => label.length));
    this.right = width - MARGIN.right;
    this.inset = figure.x.ticks ? 24 : 0;
  }

  x(value) {
    const room = this.right - this.left - 2 * this.inset;
    return this.left + this.inset + ((value - this.from) / (this.to - this.from)) * room;
  }

  y(value) {
    return this.bottom - ((value - this.low) / (this.high - this.low)) * (this.bottom - MARGIN.top);
  }

  // The index of the point in view that is nearest to a place across the plot.
  nearest(place) {
    let best = this.first;
    const distance = (i) => Math.abs(this.x(this.xs[i]) - place);
    for (let i = this.first; i <= this.last; i++) if (distance(i) < distance(best)) best = i;
    return best;
  }

  extent() {
    const levels = this.figure.levels.map(({ at }) => at);
    let [low, high] = [Math.min(...levels), Math.max(...levels)];
    for (const { values, margins } of this.lines) {
      for (let i = this.first; i <= this.last; i++) {
        const [value, margin] = [values.packed[i], margins?.packed[i] ?? 0];
        if (value - margin < low) low = value - margin;
        if (value + margin > high) high = value + margin;
      }
    }
    if (low > high) return [0, 1];
    const padding = (high - low) / (this.figure.x.ticks ? 8 : 20) || 0.01;
    return [low - padding, high + padding];
  }

  // Runs of points that no visible stretch of missing bars divides, as first and last indices.
  stretches() {
    const { gaps, x } = this.figure;
    const stretches = [[this.first, this.first]];
    for (let i = this.first + 1; i <= this.last; i++) {
      const lost = gaps ? this.x(this.from + gaps.packed[i] * x.period) - this.left : 0;
      if (lost >= LEAST_GAP_WIDTH) stretches.push([i, i]);
      stretches.at(-1)[1] = i;
    }
    return stretches;
  }

  // Of the points in one column of pixels, only the lowest and the highest need be drawn.
  points([first, last], valueAt) {
    const columns = new Map();
    for (let i = first; i <= last; i++) {
      const [x, y] = [this.x(this.xs[i]), this.y(valueAt(i))];
      if (Number.isNaN(y)) continue;
      const column = columns.get(x | 0);
      if (!column)
        columns.set(x | 0, [
          [x, y],
          [x, y],
        ]);
      else if (y < column[0][1]) column[0] = [x, y];
      else if (y > column[1][1]) column[1] = [x, y];
    }
    const ordered = [...columns.values()].flatMap((pair) => pair.sort(([a], [b]) => a - b));
    return ordered.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`);
  }

  draw() {
    const stretches = this.stretches();
    return [
      ...stretches.slice(1).map(([first]) => this.gap(first)),
      ...this.axes(),
      ...this.lines.filter((line) => line.margins).map((line) => this.band(line, stretches)),
      ...this.lines.map((line) => (line.sides ? this.trades(line) : this.line(line, stretches))),
      ...this.figure.levels.flatMap((rule) => this.level(rule)),
      ...this.figure.marks.flatMap((rule, row) => this.mark(rule, row)),
      ...(this.figure.x.ticks ? this.lines.flatMap((line) => this.values(line)) : []),
    ];
  }

  axes() {
    const { figure, left, right, bottom } = this;
    const xTicks = ticks(figure.x, this.from, this.to, (right - left) / X_TICK_WIDTH);
    return [
      ...this.yTicks.flatMap(([value, label]) => [
        shape("path", { class: "grid", d: `M${left},${this.y(value)}H${right}` }),
        this.text(label, left - 6, this.y(value) + 4, "end", "y tick"),
      ]),
      ...xTicks.flatMap(([value, label]) => [
        shape("path", { class: "grid", d: `M${this.x(value)},${MARGIN.top}V${bottom + 4}` }),
        this.centred(label, this.x(value), bottom + 16, "x tick"),
      ]),
      this.centred(figure.x.title, (left + right) / 2, bottom + 33, "x title"),
    ];
  }

  text(words, x, y, anchor, kind) {
    return shape("text", { x, y, "text-anchor": anchor, class: kind }, words);
  }

  centred(words, x, y, kind) {
    const half = (words.length * LETTER_WIDTH) / 2;
    return this.text(words, Math.min(Math.max(x, half), this.width - half), y, "middle", kind);
  }

  gap(after) {
    const [from, to] = [this.x(this.xs[after - 1]), this.x(this.xs[after])];
    return shape("path", {
      class: "gap",
      d: `M${from},${MARGIN.top}H${to}V${this.bottom}H${from}`,
    });
  }

  level({ at, text }) {
    const rule = shape("path", { class: "rule", d: `M${this.left},${this.y(at)}H${this.right}` });
    return [rule, this.text(text, this.left + 4, this.y(at) - 4, "start", "label")];
  }

  mark({ at, text }, row) {
    if (at < this.from || at > this.to) return [];
    const x = this.x(at);
    const [side, anchor] = x > (this.left + this.right) / 2 ? [-5, "end"] : [5, "start"];
    return [
      shape("path", { class: "rule mark", d: `M${x},${MARGIN.top}V${this.bottom}` }),
      this.text(text, x + side, this.bottom - 6 - 14 * row, anchor, "label"),
    ];
  }

  line(line, stretches) {
    const paths = stretches.map((run) => this.points(run, (i) => line.values.packed[i]));
    const dotted = line.stroke === "points" || this.last - this.first < MOST_DOTS;
    const join = (paths) => paths.map((path) => (path.length ? `M${path.join("L")}` : "")).join("");
    return this.group(
      line,
      shape("path", { class: "line", d: line.stroke === "points" ? "" : join(paths) }),
      shape("path", { class: "dots", d: dotted ? join(paths.flat().map((p) => [p, p])) : "" }),
    );
  }

  // By turns above and below their points, so that neighbours keep apart on a phone.
  values(line) {
    return Array.from(line.values.packed, (value, i) => {
      const [x, y] = [this.x(this.xs[i]), this.y(value) + (i % 2 ? 16 : -8)];
      return this.centred(formatValue(this.figure.y, value), x, y, "label");
    });
  }

  band(line, stretches) {
    const [values, margins] = [line.values.packed, line.margins.packed];
    const outlines = stretches.map((run) => [
      ...this.points(run, (i) => values[i] + margins[i]),
      ...this.points(run, (i) => values[i] - margins[i]).reverse(),
    ]);
    const d = outlines.map((outline) => (outline.length ? `M${outline.join("L")}Z` : "")).join("");
    return this.group(line, shape("path", { class: "band", d }));
  }

  // A triangle that points at the price: from below for a purchase, and from above for a sale.
  trades(line) {
    const triangles = [];
    for (let i = this.last; i >= this.first && triangles.length < MOST_TRADES; i--) {
      const [x, y, side] = [
        this.x(this.xs[i]),
        this.y(line.values.packed[i]),
        line.sides.packed[i],
      ];
      if (side) triangles.push(`M${x},${y}l4,${8 * side}h-8z`);
    }
    return this.group(line, shape("path", { class: "trades", d: triangles.join("") }));
  }

  cursor(index) {
    const x = this.x(this.xs[index]);
    const known = this.lines.filter((line) => !Number.isNaN(line.values.packed[index]));
    const dot = (line) => shape("circle", { cx: x, cy: this.y(line.values.packed[index]), r: 3.5 });
    return [
      shape("path", { class: "rule", d: `M${x},${MARGIN.top}V${this.bottom}` }),
      ...known.map((line) => this.group(line, dot(line))),
    ];
  }

  selection(from, to) {
    return shape("path", {
      class: "selection",
      d: `M${from},${MARGIN.top}H${to}V${this.bottom}H${from}`,
    });
  }

  group(line, ...children) {
    return shape("g", { class: line.stroke, style: `color: ${line.colour}` }, ...children);
  }
}
