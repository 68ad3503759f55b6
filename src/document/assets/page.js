"use strict";
const tip = document.getElementById("tip");
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

let scrolledAtTip = 0;

// Each line is [text, colour]. Text is never parsed as HTML.
function showTip({ clientX, clientY, pointerType }, lines) {
  tip.replaceChildren(...lines.map(([text, colour]) => {
    const line = document.createElement("div");
    line.textContent = text;
    line.style.color = colour || "";
    return line;
  }));
  tip.hidden = false;
  scrolledAtTip = scrollY;
  tip.style.left = 0;
  // A finger covers what is below it.
  const top = pointerType === "touch" ? clientY - tip.offsetHeight - 24 : clientY + 14;
  tip.style.left = Math.max(4, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 20)) + "px";
  tip.style.top = Math.max(4, Math.min(top, innerHeight - tip.offsetHeight - 4)) + "px";
}

function hideTip() {
  tip.hidden = true;
  document.querySelectorAll(".read").forEach((point) => point.classList.remove("read"));
  document.querySelector(".cursor")?.remove();
}

function middleOf(element) {
  const box = element.getBoundingClientRect();
  return { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2 };
}

function placeIn(element, event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM().inverse());
}

// `point` takes a mouse's or a finger's event, and `step` the direction of an arrow key.
function makeReadable(drawing, point, step) {
  drawing.addEventListener("pointermove", point);
  drawing.addEventListener("pointerdown", point);
  drawing.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideTip());
  drawing.addEventListener("keydown", (event) => {
    if (event.key === "Escape" || event.key === "Tab") hideTip();
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    step(...ARROWS[event.key]);
  });
}

function save(drawing, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(drawing)], { type: "image/svg+xml" }));
  link.download = name;
  link.click();
}

document.addEventListener("pointerdown", hideTip, { capture: true });
document.addEventListener("pointercancel", hideTip);
// The event of an earlier scroll can come after the tip.
addEventListener("scroll", () => scrollY === scrolledAtTip || hideTip());

// A table that is too wide gives each row a paragraph, with its heading before each cell.
function fitTables() {
  const boxes = [...document.querySelectorAll(".table")];
  boxes.forEach((box) => box.classList.remove("stacked"));
  for (const box of boxes.filter((own) => own.scrollWidth > own.clientWidth)) {
    const heads = [...box.querySelectorAll("th")].map((own) => own.textContent);
    for (const cell of box.querySelectorAll("td:not([colspan])")) {
      if (heads[cell.cellIndex]) cell.dataset.head = heads[cell.cellIndex];
    }
    box.classList.add("stacked");
  }
}

fitTables();
addEventListener("resize", fitTables);
document.addEventListener("toggle", fitTables, { capture: true });

// Paper cannot be unfolded.
const folded = document.querySelectorAll(":is(.failures, #findings, #setup, #hardware) details:not([open])");
addEventListener("beforeprint", () => folded.forEach((part) => (part.open = true)));
addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)));
