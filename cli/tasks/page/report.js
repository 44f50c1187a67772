// Draws the report from what report_data.c wrote. Users' text only ever becomes text nodes.
"use strict";

const MAX_LANES = 8;
const TABLE_ROWS = 5;
const COLOURS = [
  "#3b7dd8", "#ee8434", "#2fa872", "#d64560", "#8a63d2", "#1fb0c3", "#d9b01c", "#e377b8", "#8c6d4f",
  "#7f9c2a"
];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function decode(text, Type) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = characters.charCodeAt(k);
  return new Type(bytes.buffer);
}

const ids = decode(data.ids, BigInt64Array);
const frames = decode(data.frames, BigInt64Array);
const times = decode(data.times, Float64Array);
const labels = decode(data.labels, Int32Array);
const scores = decode(data.scores, Float32Array);
const sources = decode(data.sources, Uint32Array);
const axes = data.axes.map((axis) => decode(axis, Float32Array));
const heat = decode(data.heat, Float32Array);
const heatPoints = decode(data.heatPoints, Uint32Array);
const count = ids.length;

const state = {
  cluster: null,
  axes: [0, Math.min(1, axes.length - 1)]
};
const painters = [];

// Text

const whole = (number) => number.toLocaleString("en-US");
const rounded = (number) => (number === null ? "–" : String(Number(number.toPrecision(3))));
const gapText = (gap) => (gap === null ? "–" : gap.toExponential(1));
const clusterName = (cluster) => `cluster ${data.clusters[cluster].label}`;

function timeText(seconds) {
  const date = new Date(1000 * seconds);
  if (Number.isNaN(date.getTime())) return "";
  if (seconds >= 86400) return `${date.toISOString().slice(0, 19).replace("T", " ")} UTC`;
  return date.toISOString().slice(seconds < 3600 ? 14 : 11, 21);
}

const place =
    (point) => [`frame ${frames[point]}`, timeText(times[point])].filter(Boolean).join(" · ");

function scoreText(point) {
  if (data.medianScore > 0) return `${rounded(scores[point] / data.medianScore)}× the median`;
  return rounded(scores[point]);
}

function describe(point) {
  return [
    `point ${ids[point]} · ${clusterName(labels[point])}`, data.sourceNames[sources[point]],
    place(point), `score ${scoreText(point)}`
  ].join("\n");
}

// Elements and canvases

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function picture(point) {
  const image = element("img", "");
  image.src = `data:image/jpeg;base64,${data.pictures[point]}`;
  image.alt = image.title = `${data.sourceNames[sources[point]]}, ${place(point)}`;
  return image;
}

const theme = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
const colour = (cluster) =>
    COLOURS[cluster] ?? `hsl(${(cluster * 137.5) % 360} 55% ${38 + 14 * (cluster % 3)}%)`;
const emphasis = (cluster) => (state.cluster === null || state.cluster === cluster ? 1 : 0.12);

// `paint` gets a cleared context in CSS pixels; `explain` gives the tip for a position, or null.
function mount(canvas, paint, explain) {
  painters.push(() => {
    const {clientWidth: width, clientHeight: height} = canvas;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "11px system-ui, sans-serif";
    paint(context, width, height);
  });
  const tip = byId("tip");
  canvas.onpointerleave = () => (tip.hidden = true);
  canvas.onpointermove = (event) => {
    const text = explain(event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight);
    tip.hidden = !text;
    tip.textContent = text;
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24)}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
  };
}

const repaint = () => painters.forEach((paint) => paint());
const itemAt = (items, share) =>
    items[Math.max(0, Math.min(Math.floor(share * items.length), items.length - 1))];
const quantile = (values, share) => itemAt(values.slice().sort(), share);

// Buttons of which at most one is pressed.
function press(buttons, pressed) {
  for (const button of buttons) button.setAttribute("aria-pressed", button === pressed);
  repaint();
}

// Panels

function showFacts() {
  const solve = data.solves.at(-1);
  document.title = `${data.store} · spdlrr`;
  byId("title").textContent = data.store;
  const facts = [
    ["points", whole(count)],
    [`${data.descriptor} matrices`, `${data.dimension} × ${data.dimension}`],
    ["atoms", whole(solve.atoms)],
    ["rank", whole(solve.rank)],
    ["clusters", whole(data.clusters.filter((cluster) => cluster.points > 0).length)],
    [
      solve.converged ? "gap, certified" : "gap, not converged", gapText(solve.gap),
      solve.converged ? "good" : "bad"
    ],
  ];
  for (const [name, value, tone] of facts)
    byId("facts").append(element("div", "", element("dt", "", name), element("dd", tone, value)));
}

// Each pixel column shows its points' highest score, above their clusters in proportion.
function paintLane(context, width, height, points, top) {
  const band = 24, room = height - band - 3, pixel = 1 / devicePixelRatio, faint = theme("faint");
  const columns = Math.max(1, Math.min(points.length, Math.floor(width / pixel)));
  const edge = (column) => Math.round((column * width) / columns / pixel) * pixel;
  for (let column = 0; column < columns; column++) {
    const [first, end] =
        [column, column + 1].map((at) => Math.floor((at * points.length) / columns));
    const x = edge(column), span = edge(column + 1) - x, shares = new Map();
    let score = 0, y = height - band;
    for (const point of points.slice(first, end)) {
      score = Math.max(score, scores[point]);
      shares.set(labels[point], (shares.get(labels[point]) ?? 0) + band / (end - first));
    }
    const rise = Math.max(pixel, room * Math.sqrt(score / top));
    context.globalAlpha = 0.45;
    context.fillStyle = faint;
    context.fillRect(x, room - rise, span, rise);
    for (const [cluster, share] of [...shares].sort((a, b) => a[0] - b[0])) {
      context.globalAlpha = emphasis(cluster);
      context.fillStyle = colour(cluster);
      context.fillRect(x, y, span, share);
      y += share;
    }
  }
}

function showTimeline() {
  const apart = data.sourceNames.length <= MAX_LANES, top = quantile(scores, 1) || 1;
  const names = apart ? data.sourceNames : [`${whole(data.sourceNames.length)} sources`];
  const lanes = names.map(() => []);
  for (let point = 0; point < count; point++) lanes[apart ? sources[point] : 0].push(point);
  lanes.forEach((points, lane) => {
    const canvas = element("canvas", "");
    const end = (point) => (apart ? place(point) : `point ${ids[point]}`);
    const ends =
        [end(points[0]), names[lane], end(points.at(-1))].map((text) => element("span", "", text));
    byId("timeline").append(element("div", "lane", canvas, element("div", "ends", ...ends)));
    mount(
        canvas, (context, width, height) => paintLane(context, width, height, points, top),
        (x) => describe(itemAt(points, x)));
  });
}

function heatImage(order, limit) {
  const size = order.length, image = new ImageData(size, size);
  const [positive, negative] = [theme("positive"), theme("negative")].map(channels);
  order.forEach((row, y) => order.forEach((column, x) => {
    const value = heat[row * size + column] / limit, at = 4 * (y * size + x);
    image.data.set(value < 0 ? negative : positive, at);
    image.data[at + 3] = 255 * Math.min(Math.abs(value), 1) * emphasis(labels[heatPoints[row]]);
  }));
  const canvas = element("canvas", "");
  canvas.width = canvas.height = size;
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function showHeatMap() {
  const size = heatPoints.length, margin = 0.02;
  byId("heat-note").textContent =
      size ? `W on ${whole(size)} atoms, by cluster` : "no selected point is an atom";
  if (size === 0) return;
  const order =
      [...heatPoints.keys()].sort((a, b) => labels[heatPoints[a]] - labels[heatPoints[b]] || a - b);
  const limit = quantile(heat.map(Math.abs), 0.98) || 1;
  byId("heat-scale").append(`−${rounded(limit)}`, element("span", "ramp"), rounded(limit));
  mount(
      byId("heat"),
      (context, width) => {
        const start = margin * width, step = (width - start) / size;
        context.imageSmoothingEnabled = step * devicePixelRatio < 2;
        context.drawImage(heatImage(order, limit), start, start, width - start, width - start);
        order.forEach((atom, at) => {
          context.fillStyle = colour(labels[heatPoints[atom]]);
          context.fillRect(start + at * step, 0, step + 1, 0.7 * start);
          context.fillRect(0, start + at * step, 0.7 * start, step + 1);
        });
      },
      (x, y) => {
        const [column, row] = [x, y].map((share) => itemAt(order, (share - margin) / (1 - margin)));
        return `W[${ids[heatPoints[row]]}, ${ids[heatPoints[column]]}] = ${
            rounded(heat[row * size + column])}`;
      });
}

// From 0 to 1. The few farthest points sit on the edge, so that they do not squeeze the rest.
function normalised(values) {
  const low = quantile(values, 0.005), span = quantile(values, 0.995) - low;
  return values.map(
      (value) =>
          (span > 0 ? Math.max(0.01, Math.min(0.07 + (0.86 * (value - low)) / span, 0.99)) : 0.5));
}

function showEmbedding() {
  const positions = axes.map(normalised), radius = count > 20000 ? 0.8 : count > 2000 ? 1.5 : 2.6;
  mount(
      byId("embedding"),
      (context, width, height) => {
        const [xs, ys] = state.axes.map((axis) => positions[axis]);
        const drawn = new Int32Array((width + 1) * (height + 1)).fill(-1);
        context.strokeStyle = theme("line");
        context.strokeRect(0.5, 0.5, width - 1, height - 1);
        for (let point = 0; point < count; point++) {
          const x = xs[point] * width, y = (1 - ys[point]) * height, cluster = labels[point];
          const cell = Math.floor(y) * width + Math.floor(x);
          if (drawn[cell] === cluster) continue;
          drawn[cell] = cluster;
          context.globalAlpha = 0.7 * emphasis(cluster);
          context.fillStyle = colour(cluster);
          context.beginPath();
          context.arc(x, y, radius, 0, 2 * Math.PI);
          context.fill();
        }
      },
      (x, y) => {
        const [xs, ys] = state.axes.map((axis) => positions[axis]);
        let nearest = null, least = 0.03 ** 2;
        for (let point = 0; point < count; point++) {
          const gap = (xs[point] - x) ** 2 + (1 - ys[point] - y) ** 2;
          if (gap < least) [nearest, least] = [point, gap];
        }
        return nearest === null ? null : describe(nearest);
      });
  for (const pair of axes.length < 3 ? [] : [[0, 1], [0, 2], [1, 2]]) {
    const button = element("button", "", `axes ${pair[0] + 1}, ${pair[1] + 1}`);
    button.setAttribute("aria-pressed", pair[1] === 1);
    button.onclick = () => {
      state.axes = pair;
      press(byId("axes").children, button);
    };
    byId("axes").append(button);
  }
}

// A thumbnail is of a whole frame, and of the nearest one that has one, which may be another scene.
function pictureFits({point, picture: shown}) {
  return shown !== null &&
      (frames[shown] === frames[point] || (!data.block && labels[shown] === labels[point]));
}

function showClusters() {
  const largest = Math.max(...data.clusters.map((cluster) => cluster.points));
  data.clusters.forEach(({label, points, examples}, cluster) => {
    if (points === 0) return;
    const shown = [...new Set(examples.filter(pictureFits).map((example) => example.picture))];
    const bar = element("span", "bar");
    bar.style.width = `${(100 * points) / largest}%`;
    const button = element(
        "button", "cluster",
        element(
            "span", "name", element("b", "", label), element("small", "", `${whole(points)} pts`)),
        element("span", "strip", ...(shown.length ? shown.map(picture) : [bar])));
    button.style.setProperty("--colour", colour(cluster));
    button.onclick = () => {
      state.cluster = state.cluster === cluster ? null : cluster;
      press(byId("clusters").children, state.cluster === null ? null : button);
    };
    byId("clusters").append(button);
  });
}

function showOutliers() {
  for (const example of data.outliers) {
    const {point, picture: shown} = example;
    const lines =
        [data.sourceNames[sources[point]].split("/").at(-1), place(point), `point ${ids[point]}`];
    const figure = element(
        "figure", "",
        element(
            "figcaption", "", element("b", "", scoreText(point)),
            ...lines.map((line) => element("span", "", line))));
    if (pictureFits(example)) {
      figure.prepend(picture(shown));
      if (frames[shown] !== frames[point])
        figure.lastChild.append(element("span", "", `shown: frame ${frames[shown]}`));
    }
    figure.title = describe(point);
    figure.style.setProperty("--colour", colour(labels[point]));
    byId("outliers").append(figure);
  }
}

function paintGaps(context, width, height) {
  const powers = data.solves.map((solve) => Math.log10(Math.max(solve.gap ?? 1, 1e-12)));
  const goal = Math.log10(data.tolerance), left = 40;
  const low = Math.floor(Math.min(goal - 1, ...powers)),
        high = Math.ceil(Math.max(goal + 1, ...powers));
  const y = (power) => 8 + ((high - power) / (high - low)) * (height - 16);
  for (let power = high; power >= low; power -= Math.ceil((high - low) / 5)) {
    context.fillStyle = theme("line");
    context.fillRect(left, Math.round(y(power)), width, 1);
    context.fillStyle = theme("faint");
    context.fillText(`1e${power}`, 0, y(power) + 4);
  }
  context.fillRect(left, Math.round(y(goal)), width, 1);
  context.fillText("tolerance", left + 4, y(goal) - 5);
  data.solves.forEach((solve, at) => {
    context.fillStyle = theme(solve.converged ? "good" : "negative");
    context.beginPath();
    context.arc(
        left + ((at + 0.5) * (width - left)) / powers.length, y(powers[at]), 3.5, 0, 2 * Math.PI);
    context.fill();
  });
}

function showSolves() {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  byId("solves").append(
      row("th", ["epoch", "atoms", "rank", "λ", "objective", "gap", "passes", "seconds"]));
  for (const solve of data.solves.slice(-TABLE_ROWS).reverse())
    byId("solves").append(row("td", [
      solve.epoch, whole(solve.atoms), solve.rank, rounded(solve.lambda), rounded(solve.objective),
      gapText(solve.gap), solve.passes, rounded(solve.seconds)
    ]));
  mount(byId("gaps"), paintGaps, (x) => {
    const width = byId("gaps").clientWidth,
          solve = itemAt(data.solves, (x * width - 40) / (width - 40));
    return `epoch ${solve.epoch}\ngap ${gapText(solve.gap)} after ${solve.passes} passes`;
  });
}

for (const show
         of [showFacts, showTimeline, showHeatMap, showEmbedding, showClusters, showOutliers,
             showSolves])
  show();
repaint();
addEventListener("resize", repaint);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
document.body.dataset.ready = "true";
