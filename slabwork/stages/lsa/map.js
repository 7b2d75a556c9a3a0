const [map, find, status] = ["map", "find", "status"].map((id) => document.getElementById(id));
const buttons = [...document.querySelectorAll("li button")];
const view = map.viewBox.baseVal;
const whole = { x: view.x, y: view.y, width: view.width, height: view.height };

function zoom(factor, around) {
  factor = Math.min(Math.max(factor, 10 / view.width), whole.width / view.width);
  view.x = around.x - (around.x - view.x) * factor;
  view.y = around.y - (around.y - view.y) * factor;
  view.height = view.width *= factor;
  map.style.setProperty("--scale", (view.width / whole.width) ** 0.75);
}

map.addEventListener("wheel", (event) => {
  event.preventDefault();
  const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
  zoom(Math.exp(event.deltaY / 400), pointer);
}, { passive: false });

map.addEventListener("pointermove", (event) => {
  if (event.buttons) {
    const scale = map.getScreenCTM().a;
    view.x -= event.movementX / scale;
    view.y -= event.movementY / scale;
  } else if (event.target.matches("circle")) {
    status.textContent = event.target.textContent;
  }
});

map.addEventListener("click", (event) => {
  if (event.target.matches("circle")) status.textContent = event.target.textContent;
});

document.getElementById("in").addEventListener("click", () => {
  zoom(0.6, { x: view.x + view.width / 2, y: view.y + view.height / 2 });
});

document.getElementById("whole").addEventListener("click", () => {
  Object.assign(view, whole);
  map.style.removeProperty("--scale");
});

for (const button of buttons) {
  button.addEventListener("click", () => {
    const chosen = button.ariaPressed === "true" ? null : button.dataset.cluster;
    for (const other of buttons) other.ariaPressed = other.dataset.cluster === chosen;
    for (const part of map.children) part.classList.toggle("faded", chosen !== null && part.dataset.cluster !== chosen);
    const typical = [...map.querySelectorAll(`[data-cluster="${chosen}"] circle`)].slice(0, 3);
    status.textContent = typical.length ? `Typical: ${typical.map((dot) => dot.textContent).join(", ")}` : "";
  });
}

find.addEventListener("input", () => {
  const wanted = find.value.toLowerCase();
  let found = 0;
  for (const dot of map.querySelectorAll("circle")) {
    const matches = dot.textContent.toLowerCase().includes(wanted);
    found += dot.classList.toggle("found", matches && wanted !== "");
    dot.classList.toggle("faded", !matches);
  }
  status.textContent = wanted ? `Found: ${found}` : "";
});
