// A document in a dialog, with the place that matters marked.
import {get} from "./api.js";
import {button, make, note, openDialog, show} from "./dom.js";

const AROUND = 100000;

// Offsets count code points. Lines with tabs are a table's rows.
export function reading(text, marks) {
  const points = Array.from(text), centre = marks[0]?.[0] ?? 0;
  const first = Math.max(0, centre - AROUND), last = Math.min(points.length, centre + AROUND);
  const cut = (begin, end) => points.slice(begin, end).join("");
  let at = first;
  function take(part) {
    const end = at + Array.from(part).length, nodes = [];
    for (const [from, to] of marks.filter(([from, to]) => from < end && to > at)) {
      nodes.push(cut(at, Math.max(at, from)), make("mark", {}, cut(Math.max(at, from), at = Math.min(to, end))));
    }
    nodes.push(cut(at, end));
    at = end + 1;
    return nodes;
  }
  const blocks = cut(first, last).split("\n\n").map(block => {
    const lines = block.split("\n");
    const element = lines.every(line => /\S.*\t|\t.*\t/.test(line))
      ? make("div", {class: "scroll"}, make("table", {}, lines.map(line => make("tr", {}, line.split("\t").map(cell => make("td", {}, take(cell)))))))
      : make("p", {dir: "auto"}, take(block));
    at++;
    return element;
  });
  return make("div", {class: "reading"}, first > 0 && note("The start of this long document is left out."), blocks,
    last < points.length && note("The rest of this long document is left out."));
}

export function viewer(title, kind, ...controls) {
  const body = make("section", {tabindex: 0, "aria-label": "Content"});
  const top = make("div", {class: "row top"}, make("h2", {class: "grow"}, title), button("Close", () => dialog.close()));
  const dialog = openDialog({class: `viewer ${kind}`, "aria-label": title}, make("header", {}, top, controls), body);
  dialog.addEventListener("click", event => event.target === dialog && dialog.close());
  const display = async load => {
    await show(body, load);
    body.querySelector(".reading mark")?.scrollIntoView({block: "center"});
  };
  return {display, close: () => dialog.close()};
}

export function openClause(source, {begin, end, quote}) {
  viewer(source, "side").display(async () => {
    const {text} = await get("api/slas/agreement", {source}), bare = words => words.replace(/\s/g, "");
    if (text && bare(Array.from(text).slice(begin, end).join("")).startsWith(bare(quote).slice(0, 20))) return reading(text, [[begin, end]]);
    return [make("blockquote", {}, make("mark", {}, quote)),
      note(`The knowledge base has only this clause. Add ${source} under Compare SLAs to see it in its place.`)];
  });
}
