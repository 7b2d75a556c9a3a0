import {everything, get, post, request} from "./api.js";
import {button, counted, heading, link, make, note, paged, save, show, table} from "./dom.js";
import {addressOf} from "./place.js";
import {shelf} from "./shelf.js";
import {openClause} from "./viewer.js";

const COLUMNS = {
  availability: "Promise", allowed_downtime: "Downtime allowed", most_credit: "Most credit", claim_window: "Claim within",
  minimum_outage: "Shortest outage", measured_by: "Measured by", maintenance: "Maintenance", credits: "Credits",
};

export const titleOf = ({provider, service, source}) =>
  service?.includes(provider) ? service : [provider, service].filter(Boolean).join(" ") || source;

function offerRow(offer) {
  const {source, figures} = offer, title = titleOf(offer);
  const cell = ([key, label]) => {
    const own = [figures[key] ?? []].flat();
    return make("td", {"data-label": label, class: key === "availability" && "lead"}, make("div", {},
      own.map(figure => link(figure.text.replaceAll("<=", "≤").replaceAll(">=", "≥"), () => openClause(source, figure), {class: "link figure", title: figure.quote})),
      !own.length && make("span", {class: "faint", title: "Not found in the document"}, "–"),
      key === "availability" && offer.period && make("small", {}, `each ${offer.period}`)));
  };
  return make("tr", {},
    make("th", {scope: "row"}, title, offer.plan && ` · ${offer.plan}`, make("small", {}, title !== source && `${source} · `,
      make("a", {href: addressOf("credit", {source, plan: offer.plan_label}), "aria-label": `Work out a credit for ${title}`}, "credit"))),
    Object.entries(COLUMNS).map(cell));
}

// What the table cannot show: documents that gave no plan, and facts that do not add up.
async function doubts() {
  const found = (await everything("api/slas/agreements")).flatMap(({source, plans, problems}) => [
    ...plans.length ? [] : ["No promise of availability and no credit was found."],
    ...problems.map(fault => link(fault.message, () => openClause(source, fault))),
  ].map(doubt => make("li", {}, make("b", {}, source), ": ", doubt)));
  return found.length > 0 && [make("h2", {}, "Worth checking"), make("ul", {}, found)];
}

export async function compare() {
  const offers = make("div"), trouble = make("div");
  const download = button("Download CSV", () => show(trouble, async () => {
    save(await (await request("GET", "api/slas/compare.csv")).blob(), "slas.csv");
  }, ""), {hidden: true});
  const draw = () => show(offers, async () => {
    const rows = await paged(offset => get("api/slas/compare", {offset}), offerRow,
      rows => table("offers", ["Service and plan", ...Object.values(COLUMNS)], rows), null);
    download.hidden = !rows;
    return [rows && [note("Choose a figure to see its clause. A dash means that none was found, not that there is none. A month is 30 days."), rows], await doubts()];
  });
  const {intake, files} = shelf({
    path: "api/slas", holdings: await get("api/slas"), invitation: "Drop service level agreements here to compare them.",
    action: "Read the agreements", start: () => post("api/slas/extract"), changed: draw, mayBeEmpty: true,
    ready: ({documents}) => make("p", {class: "unseen"}, `${counted(documents, "agreement")} read.`),
  });
  draw();
  return [heading("Compare SLAs", download), trouble, intake, offers, make("details", {class: "narrow"}, make("summary", {}, "Files"), files)];
}
