
function svgElement(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  Object.entries(attributes).forEach(([key, value]) => element.setAttribute(key, value));
  element.textContent = text;
  return element;
}

function describePair(scan, from, to) {
  const ends = `${scan.hosts[from]} → ${scan.hosts[to]}`;
  const link = scan.links[from].split(",").find((link) => link.startsWith(`${to} `));
  if (!link && scan.isWhole) return `${ends}: not measured`;
  if (!link) return `${ends}: a scan this large shows only each cell's worst pair; linkgauge convert --format csv has all`;
  const [, bandwidth, latency, state] = link.split(" ");
  const figures = [`${bandwidth} MB/s`, `${latency} µs`].filter((own) => parseFloat(own) > 0);
  return `${ends}: ${[...figures, scan.states[state]].join(", ")}`;
}

function makeMapReadable(map, scan) {
  const cells = JSON.parse(map.dataset.cells);
  const square = map.querySelector(".cells");
  const cursor = svgElement("rect", { class: "cursor", width: 1, height: 1 });
  let [x, y] = [0, 0];
  const show = (event) => {
    cursor.setAttribute("x", x);
    cursor.setAttribute("y", y);
    hideTip();
    square.append(cursor);
    showTip(event ?? middleOf(cursor), [[cells[y][x] ? describePair(scan, ...cells[y][x]) : "not measured"]]);
  };
  const within = (index) => Math.max(0, Math.min(index, cells.length - 1));
  const point = (event) => {
    const at = placeIn(square, event);
    [x, y] = [within(Math.floor(at.x)), within(Math.floor(at.y))];
    if (x === Math.floor(at.x) && y === Math.floor(at.y)) show(event);
    else hideTip();
  };
  makeReadable(map, point, (right, down) => {
    [x, y] = [within(x + right), within(y + down)];
    show();
  });
}

function mapAsFile(map) {
  const { width, height } = map.viewBox.baseVal;
  const file = svgElement("svg", { class: "drawing", width, height: height + 28, viewBox: `0 -28 ${width} ${height + 28}` });
  file.append(
    svgElement("style", {}, document.getElementById("drawing-style").textContent),
    svgElement("rect", { y: -28, width: "100%", height: "100%", fill: "white" }),
    svgElement("text", { class: "title", x: 14, y: -6 }, map.dataset.title),
    map.firstChild.cloneNode(true),
  );
  file.querySelector(".cursor")?.remove();
  return file;
}

for (const maps of document.querySelectorAll(".maps")) {
  const scan = JSON.parse(maps.dataset.scan);
  for (const map of maps.querySelectorAll("svg.map")) {
    makeMapReadable(map, scan);
    map.parentNode.querySelector(".save").addEventListener("click", () => save(mapAsFile(map), "linkgauge-map.svg"));
  }
  const ends = [...maps.querySelectorAll(".lookup select")];
  const answer = () => (maps.querySelector("output").textContent = describePair(scan, ...ends.map((end) => end.value)));
  ends.forEach((end, first) => {
    end.append(...scan.hosts.map((host, index) => new Option(host, index, false, index === first)));
    end.addEventListener("change", answer);
  });
  if (scan.hosts.length > 1) answer();
}
