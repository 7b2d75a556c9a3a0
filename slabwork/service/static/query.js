import {get, request} from "./api.js";
import {counted, field, form, heading, link, make, note, paged, row, show, submit, table} from "./dom.js";

const ROWS_AT_A_TIME = 200;

function shown(term) {
  if (term?.datatype?.endsWith("#decimal")) return term.value.replace(/\.0$/, "");
  if (term?.type !== "uri") return term?.value;
  const own = term.value.replace(/^urn:slabwork:(sla#|document:)/, "");
  try {
    return own === term.value ? own : decodeURIComponent(own);
  } catch {
    return own;
  }
}

async function answer(query) {
  const headers = {"Content-Type": "application/sparql-query", Accept: "application/sparql-results+json, text/turtle"};
  const response = await request("POST", "sparql", {body: query, headers});
  if (response.headers.get("Content-Type").startsWith("text/turtle")) return make("pre", {tabindex: 0}, await response.text());
  const {head, results, boolean} = await response.json();
  if (!results) return make("h2", {}, boolean ? "Yes" : "No");
  const rows = results.bindings, page = offset => ({
    items: rows.slice(offset, offset + ROWS_AT_A_TIME), next_offset: offset + ROWS_AT_A_TIME < rows.length ? offset + ROWS_AT_A_TIME : null,
  });
  const draw = bound => make("tr", {}, head.vars.map(name => make("td", {}, shown(bound[name]))));
  return [note(counted(rows.length, "row")), await paged(async offset => page(offset), draw, drawn => table("answer", head.vars, drawn), null)];
}

export async function query() {
  const examples = await get("api/slas/queries"), result = make("div", {"aria-live": "polite"});
  const text = make("textarea", {rows: 10, class: "code", spellcheck: "false", required: true, onkeydown: event => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  }}, examples[0].query);
  const run = () => show(result, () => answer(text.value), "Running…");
  const example = ({description, query}) => make("li", {}, link(description, async () => {
    text.value = query;
    await run();
    result.firstElementChild?.scrollIntoView({block: "nearest"});
  }));
  return [heading("Query"), note("Ask the agreements' facts a question. Nothing that you type can change them."),
    make("div", {class: "columns"},
      make("div", {}, make("h2", {}, "Examples"), make("ul", {class: "list", "aria-label": "Examples"}, examples.map(example))),
      make("div", {}, form(run, field("SPARQL", text), row(submit("Run"), make("small", {}, "or Ctrl+Enter"))), result))];
}
