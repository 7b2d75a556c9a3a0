"use strict";
// All the text is in the page, a row at a time, so the browser can search it. Only rows near the screen get marks.
// Document text only ever reaches the page through textContent and attribute values.
const [main, panel, switches, chooser] = ["text", "details", "layers", "documents"].map(id => document.getElementById(id));
const sources = [...document.querySelectorAll("script[data-id]")];
const LINE = 24, STEP = 15, MOST_LANES = 60, PAGE = 100;
const hues = new Map(), hidden = new Set(), near = new Set();
let letters, layers, rows, mark, chosen, observer, width;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function tinted(element, layer) {
  if (!hues.has(layer.name)) hues.set(layer.name, (212 + hues.size * 137.5) % 360);
  element.style.setProperty("--hue", hues.get(layer.name));
  return element;
}

// An annotation is {layer, row}.
const field = (item, name) => item.layer.columns[name]?.[item.row];
const fieldNames = layer => Object.keys(layer.columns).filter(name => !layer.span || (name !== "begin" && name !== "end"));
const same = (a, b) => a && b && a.layer === b.layer && a.row === b.row;
const cut = (begin, end, most) => letters.slice(begin, Math.min(end, begin + most)).join("") + (end > begin + most ? "…" : "");

function targets(value) {
  if (Array.isArray(value)) return value.flatMap(targets);
  return value?.layer === undefined ? [] : [{layer: layers.get(value.layer), row: value.row}];
}

const links = item => fieldNames(item.layer).flatMap(name => targets(field(item, name)).map(target => ({name, target})));

// What is not a span stands where the first thing that it refers to does.
function extent(item) {
  for (let steps = 0; item && steps < 20; steps++, item = links(item)[0]?.target) {
    if (item.layer.span) return [field(item, "begin"), field(item, "end")];
  }
  return null;
}

function label(item) {
  const names = fieldNames(item.layer);
  const telling = ["label", "tag", "role", "value", "text", ...names].filter(name => names.includes(name));
  return telling.map(name => field(item, name)).find(value => value && typeof value === "string" && value.length <= 32) ?? "";
}

function pieces(item) {
  const fragments = targets(field(item, "fragments")).map(extent).filter(Boolean);
  return fragments.length ? fragments : item.layer.span ? [extent(item)] : [];
}

function arcs(item) {
  const ends = links(item).filter(link => link.name !== "fragments").map(link => ({...link, at: extent(link.target)}));
  const start = item.layer.span ? extent(item) : ends.shift()?.at;
  // What a span holds within itself, as in a tree, shows by nesting.
  return ends.filter(({at}) => start && at && (at[0] < start[0] || at[1] > start[1])).map(({name, at, target}) => {
    const [from, to] = item.layer.span && name === "head" ? [at, start] : [start, at];
    const role = !target.layer.span && field(target, "role"), only = ends.length === 1 && label(item);
    return {item, from: from[0], to: to[0], fromEnd: from[1], toEnd: to[1], text: only || role || (item.layer.span ? name : item.layer.name)};
  });
}

function rowAt(offset) {
  let low = 0, high = rows.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (rows[middle].begin <= offset) low = middle; else high = middle - 1;
  }
  return low;
}

function breakRows() {
  const probe = make("span", {className: "words"}, "0".repeat(50));
  main.replaceChildren(probe);
  const room = Math.max(16, Math.floor((main.clientWidth - 40) / (probe.offsetWidth / 50 || 9)));
  // Arcs stay within a sentence, so it helps to start each on a row.
  const parsed = layers.has("Dependency") && layers.get("Sentence")?.columns.begin, starts = new Set(parsed || []);
  rows = [];
  for (let begin = 0; begin < letters.length || !rows.length;) {
    let end = begin, used = 0, gap = begin;
    while (end < letters.length) {
      const letter = letters[end], space = letter === " " || letter === "\t";
      if (end > begin && starts.has(end)) break;
      used += letter === "\t" ? 6 : space || letter > "\u2e7f" ? 2 : 1;
      if (used > room && !/[\s\p{M}]/u.test(letter) || used > room + 8) { if (gap > begin) end = gap; break; }
      end++;
      if (letter === "\n" || letter === "\f") break;
      if (space) gap = end;
    }
    const text = letters.slice(begin, end).join("");
    const words = make("div", {className: "words", dir: "auto"}, text), element = make("div", {className: "row"}, words);
    rows.push(element.row = {begin, end, text, words, element, bars: [], arcs: [], drawn: false});
    begin = end;
  }
  const all = document.createDocumentFragment();
  for (const row of rows) all.append(row.element);
  main.replaceChildren(all);
}

function placeAnnotations() {
  for (const layer of layers.values()) {
    const refers = Object.values(layer.columns).some(column => column.some(value => value && typeof value === "object"));
    for (let number = 0; number < layer.count; number++) {
      const item = {layer, row: number};
      for (const [begin, end] of pieces(item)) {
        for (let at = rowAt(begin), last = rowAt(Math.max(begin, end - 1)); at <= last; at++) {
          if (rows[at].bars.length < 5000) rows[at].bars.push({item, begin, end});
        }
      }
      for (const arc of refers ? arcs(item) : []) {
        for (const at of new Set([rowAt(arc.from), rowAt(arc.to)])) rows[at].arcs.push(arc);
      }
    }
  }
}

// The left and right edges, in pixels, of the part of a range that lies in a row.
function edges(row, begin, end, origin) {
  const node = row.words.firstChild, range = new Range(), visible = row.text.replace(/[\r\n]+$/, "").length;
  if (!node) return [0, 0];
  const units = offset => {
    const count = Math.min(Math.max(offset, row.begin), row.end) - row.begin;
    const simple = row.text.length === row.end - row.begin;
    return Math.min(visible, simple ? count : letters.slice(row.begin, row.begin + count).join("").length);
  };
  range.setStart(node, units(begin));
  range.setEnd(node, units(end));
  const box = range.getBoundingClientRect();
  return box.height ? [box.left - origin, box.right - origin] : [0, 0];
}

// Puts each thing in the first lane where it fits, or with `above`, over all that it overlaps.
function inLanes(things, above) {
  const lanes = [];
  for (const thing of things) {
    const clashes = lane => lane.some(other => other.left < thing.right - 0.5 && thing.left < other.right - 0.5);
    let lane = above ? lanes.findLastIndex(clashes) + 1 : lanes.findIndex(lane => !clashes(lane));
    if (lane < 0) lane = lanes.length;
    if (lane < MOST_LANES) (lanes[lane] ??= []).push(thing);
  }
  return lanes;
}

function measure(row) {
  const origin = row.element.getBoundingClientRect().left, shown = thing => !hidden.has(thing.item.layer.name);
  const span = (begin, end) => edges(row, begin, end, origin);
  const within = range => range && range[0] <= row.end && range[1] >= row.begin && rowAt(range[0]) <= rowAt(row.begin)
    && rowAt(Math.max(range[0], range[1] - 1)) >= rowAt(row.begin);
  const bars = row.bars.filter(shown).map(bar => {
    const [left, right] = span(bar.begin, bar.end);
    return {...bar, left, right: Math.max(right, left + 3), empty: left === right && bar.begin < bar.end && !row.text.trim()};
  }).filter(bar => !bar.empty || bar.begin >= row.begin && bar.end <= row.end);
  const end = span(row.begin, row.end)[1] + 14;
  const middle = (begin, stop) => {
    const away = rowAt(begin) - rowAt(row.begin), [left, right] = span(begin, stop);
    return {x: away < 0 ? -8 : away > 0 ? end : (left + right) / 2, here: !away};
  };
  const bows = row.arcs.filter(shown).map(arc => {
    const from = middle(arc.from, arc.fromEnd), to = middle(arc.to, arc.toEnd);
    return {arc, from, to, left: Math.min(from.x, to.x), right: Math.max(from.x, to.x)};
  });
  const glowing = chosen ? (pieces(chosen).length ? pieces(chosen) : links(chosen).map(link => extent(link.target))) : [];
  const lights = [["mark", mark], ...glowing.map(range => ["div", range])].filter(([, range]) => within(range));
  return {row, bars, bows, lights: lights.map(([tag, range]) => [tag, ...span(...range)])};
}

function drawArc({arc, from, to, left, right}, base, lane) {
  const top = base - STEP * (lane + 1) + 3, way = Math.sign(to.x - from.x) || 1, start = from.x + 4 * way;
  const bend = Math.min(6, Math.abs(to.x - start) / 2) * way;
  const path = (from.here ? `M${start} ${base} V${top + 6} q0 -6 ${bend} -6` : `M${from.x} ${top}`)
    + (to.here ? ` H${to.x - bend} q${bend} 0 ${bend} 6 V${base}` : ` H${to.x}`);
  const group = tinted(shape("g", {class: same(arc.item, chosen) ? "arc chosen" : "arc"}), arc.item.layer);
  const text = shape("text", {x: Math.max((left + right) / 2, arc.text.length * 3 - 10), y: top + 3});
  text.textContent = arc.text;
  group.append(shape("path", {d: path}), text);
  if (to.here) group.append(shape("path", {class: "tip", d: `M${to.x} ${base + 1} l-2.5 -5 h5 z`}));
  group.item = arc.item;
  group.dataset.layer = arc.item.layer.name;
  return group;
}

function paint({row, bars, bows, lights}) {
  const parts = [], place = (element, left, right, top) => {
    Object.assign(element.style, {left: `${left}px`, width: `${right - left}px`, top: `${top}px`});
    parts.push(element);
  };
  const levels = inLanes(bows.sort((a, b) => (a.right - a.left) - (b.right - b.left)), true), above = levels.length * STEP;
  if (above) {
    const svg = shape("svg", {width: 1, height: above + 4});
    levels.forEach((level, lane) => svg.append(...level.map(bow => drawArc(bow, above + 3, lane))));
    parts.push(svg);
  }
  const top = above ? above + 3 : 0;
  for (const [tag, left, right] of lights) place(make(tag, {className: tag === "mark" ? "" : "glow"}), left, right, top);
  let y = top + LINE;
  // Short kinds of span go nearest to the text, and within a layer the inner ones do.
  for (const layer of [...layers.values()].sort((a, b) => a.reach - b.reach)) {
    const own = bars.filter(bar => bar.item.layer === layer).sort((a, b) => (a.end - a.begin) - (b.end - b.begin));
    for (const lane of inLanes(own, true)) {
      const text = bar => [layer.reach > 20 || (layer.reach > 12 && !label(bar.item)) ? layer.name : "", label(bar.item)].filter(Boolean).join(": ");
      const plain = !lane.some(text) || layer.name === "Dependency";
      for (const bar of lane) {
        const flags = {plain, "cut-start": bar.begin < row.begin, "cut-end": bar.end > row.end, chosen: same(bar.item, chosen)};
        const className = ["bar", ...Object.keys(flags).filter(flag => flags[flag])].join(" ");
        const element = make("div", {className, item: bar.item, title: `${layer.name} ${label(bar.item)}`.trim()});
        Object.assign(element.dataset, {layer: layer.name, label: plain ? "" : text(bar), begin: bar.begin, end: bar.end});
        place(tinted(element, layer), bar.left, bar.right - (bar.right - bar.left > 4 ? 1 : 0), y);
      }
      y += plain ? 7 : STEP;
    }
  }
  for (const old of [...row.element.children]) if (old !== row.words) old.remove();
  row.element.append(...parts);
  Object.assign(row.element.style, {paddingTop: `${top}px`, height: `${y + (parts.length ? 8 : 0)}px`});
  row.drawn = true;
}

// All the measuring comes before any change, so that the browser lays the page out once.
const draw = some => some.filter(row => !row.drawn).map(measure).forEach(paint);

// Rows grow as they get their marks. What the reader is looking at must not move for that.
function drawNear() {
  const edge = main.getBoundingClientRect().top, top = row => row.words.getBoundingClientRect().top;
  const anchor = [...near].filter(row => top(row) >= edge).sort((a, b) => a.begin - b.begin)[0], before = anchor && top(anchor);
  const moved = main.scrollTop > 0, atEnd = moved && main.scrollTop + main.clientHeight >= main.scrollHeight - 1;
  draw([...near]);
  if (atEnd) main.scrollTop = main.scrollHeight;
  else if (moved && anchor && top(anchor) !== before) main.scrollTop += top(anchor) - before;
}

function redraw() {
  for (const row of rows) row.drawn = false;
  drawNear();
}

function scrollToOffset(offset, block = "center") {
  const at = rowAt(offset);
  draw(rows.slice(Math.max(0, at - 60), at + 60));
  const top = rows[at].words.getBoundingClientRect().top - main.getBoundingClientRect().top;
  main.scrollTop += top - (block === "center" ? main.clientHeight / 2 - LINE : 12);
}

function layOut() {
  observer?.disconnect();
  near.clear();
  width = main.clientWidth;
  breakRows();
  placeAnnotations();
  observer = new IntersectionObserver(entries => {
    for (const {target: {row}, isIntersecting} of entries) {
      if (isIntersecting) near.add(row);
      else if (near.delete(row)) {
        for (const old of [...row.element.children]) if (old !== row.words) old.remove();
        row.drawn = false;
      }
    }
    drawNear();
  }, {root: main, rootMargin: "600px"});
  for (const row of rows) observer.observe(row.element);
}

function chip(item) {
  const range = extent(item), quote = range && `“${cut(...range, 40)}”`;
  const text = [item.layer.name, label(item), quote].filter(Boolean).join(" ");
  return tinted(make("button", {className: "chip", onclick: () => choose(item, true)}, text), item.layer);
}

// A long list is shown a page at a time.
function paged(count, show, from = 0) {
  const box = make("div"), next = Math.min(count, from + PAGE);
  for (let number = from; number < next; number++) box.append(show(number));
  const more = make("button", {className: "hint"}, `Show more (${count - next} left)`);
  more.onclick = () => more.replaceWith(paged(count, show, next));
  if (next < count) box.append(more);
  return box;
}

function shown(value) {
  if (Array.isArray(value)) {
    if (targets(value).length) return paged(value.length, number => shown(value[number]));
    return `(${value.map(shown).join(", ")})`;
  }
  if (value?.layer !== undefined) return chip(targets(value)[0]);
  return value === null ? "None" : String(value.text ?? value);
}

function referrers(item) {
  const found = [], holds = value => Array.isArray(value) ? value.some(holds) : value?.layer === item.layer.name && value.row === item.row;
  for (const layer of layers.values()) {
    const numbers = new Set();
    for (const column of Object.values(layer.columns)) column.forEach((value, row) => holds(value) && numbers.add(row));
    for (const row of numbers) found.push({layer, row});
  }
  return found;
}

function choose(item, travel) {
  chosen = item;
  const range = extent(item), list = make("dl"), users = referrers(item);
  for (const name of Object.keys(item.layer.columns)) list.append(make("dt", {}, name), make("dd", {}, shown(field(item, name))));
  panel.replaceChildren(make("h2", {}, item.layer.name), item.layer.span ? make("blockquote", {}, cut(...range, 400)) : "", list);
  if (users.length) panel.append(make("h3", {}, "Referred to by"), paged(users.length, number => chip(users[number])));
  redraw();
  if (travel && range) scrollToOffset(range[0]);
}

function list(layer) {
  panel.replaceChildren(make("h2", {}, `${layer.name} (${layer.count})`), paged(layer.count, row => chip({layer, row})));
}

function layerSwitch(layer) {
  const box = make("input", {type: "checkbox", checked: !hidden.has(layer.name)});
  box.onchange = () => {
    hidden[box.checked ? "delete" : "add"](layer.name);
    redraw();
  };
  const count = make("button", {title: `List ${layer.name}`, onclick: () => list(layer)}, layer.count.toLocaleString("en"));
  return tinted(make("span", {className: layer.count ? "switch" : "switch empty"}, make("label", {}, box, layer.name), count), layer);
}

function show(number, range) {
  const data = JSON.parse(sources[number].textContent);
  chooser.selectedIndex = number;
  letters = Array.from(data.text);
  layers = new Map(data.layers.map(([name, layer]) => [name, {...layer, name}]));
  for (const layer of layers.values()) {
    const {begin, end} = layer.columns;
    layer.reach = layer.span ? begin.reduce((sum, at, row) => sum + end[row] - at, 0) / (begin.length || 1) : 0;
  }
  mark = range ?? data.mark;
  chosen = null;
  const present = [...layers.values()].filter(layer => layer.present).sort((a, b) => !a.count - !b.count);
  switches.replaceChildren(...present.map(layerSwitch));
  panel.replaceChildren(make("p", {className: "hint"}, "Click a bar or an arc for its fields, or a layer's count for a list."));
  layOut();
  main.scrollTop = 0;
  if (mark) scrollToOffset(mark[0]);
}

// #id=NAME&mark=BEGIN-END
function showAddressed() {
  const wanted = new URLSearchParams(location.hash.slice(1)), range = /^(\d+)-(\d+)$/.exec(wanted.get("mark") ?? "");
  const number = sources.findIndex(source => JSON.parse(source.dataset.id) === wanted.get("id"));
  show(Math.max(number, 0), range && +range[1] <= +range[2] ? [+range[1], +range[2]] : null);
}

for (const [number, source] of sources.entries()) chooser.append(new Option(JSON.parse(source.dataset.id) || `Document ${number + 1}`));
chooser.hidden = sources.length < 2 && !JSON.parse(sources[0]?.dataset.id ?? '""');
chooser.onchange = () => show(chooser.selectedIndex);
main.onclick = event => {
  const item = event.target.closest(".bar, .arc")?.item;
  if (item) choose(item, false);
};
if (sources.length) {
  showAddressed();
  addEventListener("hashchange", showAddressed);
  new ResizeObserver(() => requestAnimationFrame(() => {
    if (Math.abs(main.clientWidth - width) < 9) return;
    const edge = main.getBoundingClientRect().top, unseen = !width;
    const first = main.scrollTop && rows.find(row => row.element.getBoundingClientRect().bottom > edge);
    layOut();
    if (unseen && mark) scrollToOffset(mark[0]); else if (first) scrollToOffset(first.begin, "start");
  })).observe(main);
} else {
  main.replaceChildren(make("p", {className: "hint"}, "There are no documents."));
}
