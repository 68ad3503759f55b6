"use strict";
const tip = document.getElementById("tip");

// Each line is [text, colour]. Text is never parsed as HTML.
function showTip(event, lines) {
  tip.replaceChildren(...lines.map(([text, colour]) => {
    const line = document.createElement("div");
    line.textContent = text;
    line.style.color = colour || "";
    return line;
  }));
  tip.hidden = false;
  tip.style.left = Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)) + "px";
  tip.style.top = Math.max(4, Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)) + "px";
}

// The curves at the size nearest to the pointer; of many, the nearest twelve.
function showValues(event, chart, keys) {
  const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse());
  const across = (point) => Math.abs(point.cx.baseVal.value - at.x);
  const up = (point) => Math.abs(point.cy.baseVal.value - at.y);
  const points = [...chart.querySelectorAll("g:not(.off) > circle")];
  if (points.length === 0) return;
  const size = points.reduce((a, b) => (across(b) < across(a) ? b : a)).dataset.size;
  const lines = points
    .filter((point) => point.dataset.size === size)
    .sort((a, b) => up(a) - up(b))
    .slice(0, 12)
    .sort((a, b) => a.cy.baseVal.value - b.cy.baseVal.value)
    .map((point) => [
      `${point.dataset.value} · ${keys[point.parentNode.dataset.index].textContent}`,
      getComputedStyle(point).color,
    ]);
  showTip(event, [[size], ...lines]);
}

for (const figure of document.querySelectorAll(".curves figure")) {
  const keys = figure.querySelectorAll(".key");
  for (const chart of figure.querySelectorAll("svg.chart")) {
    chart.addEventListener("pointermove", (event) => showValues(event, chart, keys));
    chart.addEventListener("pointerleave", () => (tip.hidden = true));
  }
  for (const key of keys) {
    key.addEventListener("click", () => {
      const parts = figure.querySelectorAll(`[data-index="${key.dataset.index}"]`);
      parts.forEach((part) => part.classList.toggle("off"));
      key.setAttribute("aria-pressed", !key.classList.contains("off"));
    });
  }
  figure.querySelector(".save").addEventListener("click", () => {
    const drawing = figure.querySelector("template").content.firstChild;
    const link = document.createElement("a");
    const file = new Blob([new XMLSerializer().serializeToString(drawing)], { type: "image/svg+xml" });
    link.href = URL.createObjectURL(file);
    link.download = "linkgauge-chart.svg";
    link.click();
  });
}

for (const map of document.querySelectorAll("svg.map")) {
  map.addEventListener("pointermove", (event) => {
    const text = event.target.dataset.tip;
    if (text) showTip(event, [[text]]);
    else tip.hidden = true;
  });
  map.addEventListener("pointerleave", () => (tip.hidden = true));
}
