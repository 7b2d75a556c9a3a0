// Elements are made here, and never from markup, so that a document's text stays text.

export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(child => child != null && child !== false && child !== ""));
  return element;
}

export const row = (...children) => make("div", {class: "row"}, children);
export const note = (...children) => make("p", {class: "faint"}, children);
export const button = (label, onclick, attributes) => make("button", {type: "button", onclick, ...attributes}, label);
export const link = (label, onclick, attributes) => button(label, onclick, {class: "link", ...attributes});
export const submit = label => make("button", {class: "primary"}, label);
export const problem = error => make("p", {class: "error", role: "alert"}, error.message);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function heading(title, ...beside) {
  return make("div", {class: "row top"}, make("h1", {tabindex: -1, class: "grow"}, title), beside);
}

let fields = 0;
export function field(label, control, kind = "") {
  control.id = `field-${++fields}`;
  return make("div", {class: `field ${kind}`}, make("label", {for: control.id}, label), control);
}

export function select(options, chosen, attributes) {
  return make("select", attributes, options.map(([value, label]) => make("option", {value, selected: value === chosen}, label)));
}

export function form(act, ...children) {
  const onsubmit = event => {
    event.preventDefault();
    act();
  };
  return make("form", {onsubmit}, children);
}

export function table(kind, headings, rows) {
  const head = make("thead", {}, make("tr", {}, headings.map(text => make("th", {scope: "col"}, text))));
  return make("div", {class: "scroll"}, make("table", {class: kind}, head, make("tbody", {}, rows)));
}

const latest = new WeakMap();

// Fills an element with what `load` gives, or with its error. Of several calls, the last one wins.
export async function show(element, load, waiting = "Loading…") {
  const turn = {}, current = () => latest.get(element) === turn;
  latest.set(element, turn);
  const timer = setTimeout(() => current() && fill(element, make("p", {class: "faint", role: "status"}, waiting)), 250);
  const content = await Promise.resolve().then(load).catch(problem);
  clearTimeout(timer);
  if (current()) fill(element, content);
}

// A list that grows by a page at a time. `wrap` puts the rows into their container, which it must give back too.
export async function paged(load, draw, wrap, empty) {
  let page = await load(0);
  if (!page.items.length) return empty;
  const whole = wrap(page.items.map(draw)), holder = whole.querySelector("tbody") ?? whole;
  const failure = make("div"), more = button("Show more", () => show(failure, async () => {
    more.disabled = true;
    page = await load(page.next_offset).finally(() => more.disabled = false);
    const rows = page.items.map(draw);
    holder.append(...rows);
    more.hidden = page.next_offset === null;
    rows[0]?.querySelector("button")?.focus();
  }), {hidden: page.next_offset === null});
  return [whole, row(more), failure];
}

export function openDialog(attributes, ...children) {
  const dialog = make("dialog", {...attributes, onclose: () => dialog.remove()}, children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// Gives the label of the button that was pressed, or nothing. Enter presses the first.
export function ask(question, choices, ...children) {
  return new Promise(answer => {
    const buttons = choices.map((label, place) => make("button", {value: label, class: !place && "primary"}, label));
    const content = make("form", {method: "dialog"}, make("h2", {}, question), children,
      row(buttons, button("Cancel", () => dialog.close())));
    const dialog = openDialog({"aria-label": question}, content);
    dialog.addEventListener("close", () => answer(dialog.returnValue));
  });
}

export function save(blob, name) {
  const address = URL.createObjectURL(blob);
  make("a", {href: address, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(address), 60000);
}

// A page of the library's, with no access to this one.
export function frame(title, page, attributes) {
  const element = make("iframe", {title, src: "static/frame.html", sandbox: "allow-scripts", ...attributes});
  element.addEventListener("load", () => element.contentWindow.postMessage(page, "*"), {once: true});
  return element;
}
