
const MOST_READINGS = 12;

function visiblePoints(chart) {
  return [...chart.querySelectorAll("g:not(.off) > circle")];
}

// The curves at the size or date nearest to the pointer; of many, the nearest.
function showValues(event, chart, keys) {
  const at = placeIn(chart, event);
  const across = (point) => Math.abs(point.cx.baseVal.value - at.x);
  const up = (point) => Math.abs(point.cy.baseVal.value - at.y);
  const points = visiblePoints(chart);
  if (points.length === 0) return;
  const place = points.reduce((a, b) => (across(b) < across(a) ? b : a)).dataset.place;
  const read = points
    .filter((point) => point.dataset.place === place)
    .sort((a, b) => up(a) - up(b))
    .slice(0, MOST_READINGS)
    .sort((a, b) => a.cy.baseVal.value - b.cy.baseVal.value);
  const lines = read.map((point) => [
    `${point.dataset.value} · ${keys[point.parentNode.dataset.index].textContent}`,
    getComputedStyle(point).color,
  ]);
  hideTip();
  read.forEach((point) => point.classList.add("read"));
  showTip(event, [[place], ...lines]);
}

function makeChartReadable(chart, keys) {
  let current = -1;
  makeReadable(chart, (event) => showValues(event, chart, keys), (right) => {
    const points = visiblePoints(chart).sort((a, b) => a.cx.baseVal.value - b.cx.baseVal.value);
    const stops = [...new Map(points.map((point) => [point.dataset.place, point])).values()];
    current = Math.max(0, Math.min(current + right, stops.length - 1));
    if (stops.length > 0) showValues(middleOf(stops[current]), chart, keys);
  });
}

function setShown(figure, keys, isShown) {
  for (const key of keys) {
    figure.querySelectorAll(`[data-index="${key.dataset.index}"]`).forEach((part) => part.classList.toggle("off", !isShown));
    key.setAttribute("aria-pressed", isShown);
  }
  for (const button of figure.querySelectorAll(".switch")) {
    const hasAny = button.parentNode.querySelector(".key:not(.off)") !== null;
    button.classList.toggle("off", !hasAny);
    button.setAttribute("aria-pressed", hasAny);
  }
}

function withoutHiddenCurves(figure) {
  const drawing = figure.querySelector("template").content.firstChild.cloneNode(true);
  const places = [...drawing.querySelectorAll(".legend")].map((line) => line.getAttribute("transform"));
  for (const key of figure.querySelectorAll(".key.off")) {
    drawing.querySelectorAll(`[data-index="${key.dataset.index}"]`).forEach((part) => part.remove());
  }
  drawing.querySelectorAll(".legend").forEach((line, index) => line.setAttribute("transform", places[index]));
  return drawing;
}

for (const figure of document.querySelectorAll("figure.plot")) {
  const keys = [...figure.querySelectorAll(".key")].sort((a, b) => a.dataset.index - b.dataset.index);
  figure.querySelectorAll("svg.chart").forEach((chart) => makeChartReadable(chart, keys));
  for (const button of figure.querySelectorAll(".key, .switch")) {
    const own = button.matches(".key") ? [button] : button.parentNode.querySelectorAll(".key");
    button.addEventListener("click", () => setShown(figure, own, button.classList.contains("off")));
  }
  figure.querySelector(".save").addEventListener("click", () => save(withoutHiddenCurves(figure), "linkgauge-chart.svg"));
}
