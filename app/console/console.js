// A key that is held down repeats, and would answer prompts that nobody has read.
addEventListener("keydown", event => {
  if (event.repeat && ["Enter", " "].includes(event.key) && !event.target.matches("input")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

// Makes a Leaflet map emit "pick" and "view", each with the left, top, right and bottom in the picture's pixels.
function watchViewer(id) {
  const viewer = getElement(id), map = viewer.map, container = map.getContainer();
  const edges = bounds => [bounds.getWest(), -bounds.getNorth(), bounds.getEast(), -bounds.getSouth()];
  const pick = (from, to = from) => viewer.$emit("pick", edges(L.latLngBounds(from, to)));
  const picksAreas = () => container.closest("[data-tool=area]");
  const isOnPicture = event => !event.target.closest(".leaflet-control");

  map.on("moveend", () => viewer.$emit("view", [...edges(map.getBounds()), map.getZoom()]));
  map.on("click", event => picksAreas() || event.originalEvent.detail > 1 || pick(event.latlng));
  container.addEventListener("keydown", event => {
    if (event.key === "Enter" && event.target === container) pick(map.getCenter());
  });
  container.addEventListener("pointerdown", event => {
    if (!picksAreas()) return map.dragging.enable();
    map.dragging.disable();
    if (event.button || !isOnPicture(event)) return;
    const start = map.mouseEventToLatLng(event);
    const outline = L.rectangle([start, start], { color: "#fff", weight: 1, interactive: false }).addTo(map);
    const stretch = moved => outline.setBounds([start, map.mouseEventToLatLng(moved)]);
    addEventListener("pointermove", stretch);
    addEventListener("pointerup", released => {
      removeEventListener("pointermove", stretch);
      outline.remove();
      pick(start, map.mouseEventToLatLng(released));
    }, { once: true });
  }, true);
  map.marks = new Map();
}

// Marks that stay are left alone, since placing each label makes the browser lay out the page.
function markViewer(id, marks) {
  const map = getElement(id).map, shown = map.marks;
  const wanted = new Map(marks.map(mark => [JSON.stringify(mark), mark]));
  for (const [key, layer] of shown) {
    if (!wanted.has(key)) {
      layer.remove();
      shown.delete(key);
    }
  }
  for (const [key, mark] of wanted) {
    if (!shown.has(key)) shown.set(key, markLayer(mark).addTo(map));
  }
}

// A mark is a dot on one pixel, a rectangle, or a circle. Its label is set as text, never as markup.
function markLayer([[left, top, width, height], colour, label, radius]) {
  const centre = [-top - height / 2, left + width / 2];
  const line = { color: colour, weight: 2, fill: false, interactive: false };
  const dot = { radius: 5, color: "#000", weight: 1.5, fillColor: colour, fillOpacity: 1, interactive: false };
  let shape = L.rectangle([[-top - height, left], [-top, left + width]], line);
  if (radius) shape = L.circle(centre, { ...line, radius });
  else if (width * height === 1) shape = L.circleMarker(centre, dot);
  const content = Object.assign(document.createElement("span"), { textContent: label });
  const tag = L.tooltip([-top, left + width + radius], { content, permanent: true, direction: "right" });
  return L.layerGroup([shape, tag]);
}
