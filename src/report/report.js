"use strict";

const COLOURS = ["#1f5fae", "#d9822b", "#7b4bb3", "#1e7d4f", "#c4362b", "#0f8b99", "#8a6d1b", "#c2458c"];
const AXIS = { stroke: "#5d6b7c", grid: { stroke: "#edf0f4", width: 1 }, ticks: { show: false }, font: "12px system-ui, sans-serif" };

const short = (value) => Number(value.toPrecision(3)).toLocaleString("en-US");

/** @param {[number, string][]} steps each unit's size and name, largest first */
const scaled = (steps) => (value) => {
  const [size, name] = steps.find(([least]) => value >= least) ?? steps[steps.length - 1];
  return value === 0 ? "0" : `${short(value / size)} ${name}`;
};

const FORMATS = {
  rate: (value) => `${short(value)}/s`,
  count: (value) => (Number.isInteger(value) ? short(value) : ""),
  seconds: scaled([[1, "s"], [1e-3, "ms"], [1e-6, "µs"]]),
  bytes: scaled([[1e9, "GB"], [1e6, "MB"], [1e3, "KB"], [1, "B"]]),
};

const clock = (seconds) => {
  const pad = (value) => String(Math.floor(value)).padStart(2, "0");
  if (seconds < 600) return `${Number(seconds.toFixed(2))} s`;
  return `${Math.floor(seconds / 3600)}:${pad((seconds / 60) % 60)}:${pad(seconds % 60)}`;
};

const percentile = (nines) => `p${Number((100 - 100 * 10 ** -nines).toFixed(Math.max(0, Math.ceil(nines) - 1)))}`;

function append(parent, tag, text, className) {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function shade(plot, stalls) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  for (const [start, length] of stalls) {
    const left = Math.max(plot.valToPos(start, "x", true), bbox.left);
    const right = Math.min(plot.valToPos(start + length, "x", true), bbox.left + bbox.width);
    // However far out the zoom is, a stall stays visible.
    if (right >= left) ctx.rect(left, bbox.top, Math.max(right - left, 2), bbox.height);
  }
  ctx.fillStyle = "rgba(196, 54, 43, 0.2)";
  ctx.fill();
  ctx.restore();
}

function draw(parent, chart, { formatX, height, xAxis = {}, ...options }) {
  const box = append(parent, "div", "", "chart");
  append(box, "h3", chart.title);
  if (chart.lines.length === 0) {
    append(box, "p", "Unknown: the server did not tell, or was not asked.", "unknown");
    return null;
  }
  const format = FORMATS[chart.unit];
  const logarithmic = chart.unit === "seconds";
  const onlyDecades = (_, splits) => splits.map((value) => (Math.abs(Math.log10(value) - Math.round(Math.log10(value))) < 1e-6 ? value : null));
  const plot = new uPlot({
    ...options,
    width: box.clientWidth,
    height,
    scales: {
      x: { time: false },
      y: logarithmic ? { distr: 3 } : { range: (_, low, high) => [0, Math.max(high * 1.08, 1)] },
    },
    axes: [
      { ...AXIS, size: 26, space: 80, values: (_, splits) => splits.map(formatX), ...xAxis },
      {
        ...AXIS,
        size: 72,
        space: 26,
        ...(logarithmic && { filter: onlyDecades, grid: { ...AXIS.grid, filter: onlyDecades } }),
        values: (_, splits) => splits.map((value) => (value === null ? "" : format(value))),
      },
    ],
    series: [
      { label: "at", value: (_, value) => (value === null ? "–" : formatX(value)) },
      ...chart.lines.map((line, index) => ({
        label: line.label,
        stroke: COLOURS[index % COLOURS.length],
        fill: index === 0 && !logarithmic ? "rgba(31, 95, 174, 0.08)" : undefined,
        width: 1.5,
        points: { show: chart.x.length < 20 },
        value: (_, value) => (value === null ? "–" : format(value)),
      })),
    ],
  }, [chart.x, ...chart.lines.map((line) => line.values)], box);
  window.addEventListener("resize", () => plot.setSize({ width: box.clientWidth, height }));
  return plot;
}

function drawTimeline(article, data) {
  const plots = [];
  const zoomTo = (min, max) => plots.forEach((plot) => plot.setScale("x", { min, max }));
  const zoomToSelection = (plot) => {
    const { left, width } = plot.select;
    if (width < 3) return;
    zoomTo(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
    plots.forEach((each) => each.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false));
  };
  for (const chart of data.charts) {
    const plot = draw(article.querySelector(".timeline"), chart, {
      formatX: clock,
      height: 150,
      cursor: {
        y: false,
        drag: { setScale: false },
        sync: { key: article.id, filters: { pub: (type) => type === "mousemove" } },
        bind: { dblclick: () => () => zoomTo(0, data.seconds) },
      },
      hooks: { drawAxes: [(each) => shade(each, data.stalls)], setSelect: [zoomToSelection] },
    });
    if (plot) plots.push(plot);
  }
  zoomTo(0, data.seconds);
}

for (const script of document.querySelectorAll('article > script[type="application/json"]')) {
  const article = script.parentElement;
  const data = JSON.parse(script.textContent);
  drawTimeline(article, data);
  if (data.distribution.lines.length === 0) continue;
  const box = article.querySelector(".distribution");
  append(box, "h2", "Latency distribution");
  draw(box, data.distribution, { formatX: percentile, height: 220, xAxis: { incrs: [1] }, cursor: { y: false } });
}
