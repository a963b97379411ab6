"use strict";

const PAGE_SIZE = 10;
const CONTEXT = 3;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const errors = data.errors.map(([dialogue, place, missed, extra, given, scores]) => {
  const [name, turns] = data.dialogues[dialogue];
  return { name, turns, place, missed, extra, given, scores };
});
let matches = errors;
let first = 0;

// Strings are appended as text nodes, so a transcript is never parsed as HTML.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function sortBy(heading) {
  const numeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  for (const each of heading.parentNode.cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const value = (row) => row.cells[heading.cellIndex].dataset.value;
  const compare = (a, b) => (numeric ? value(a) - value(b) : value(a).localeCompare(value(b)));
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort((a, b) => (descending ? compare(b, a) : compare(a, b))));
}

function chips(error) {
  const chip = (kind, text) => element("span", `chip ${kind}`, text);
  const missed = error.missed.map((label) => chip("missed", `missed ${data.labels[label]}`));
  const given = error.given.map((label, rank) => {
    const text = `${data.labels[label]} ${error.scores[rank].toFixed(2)}`;
    return error.extra.includes(label) ? chip("extra", `wrong ${text}`) : chip("right", `right ${text}`);
  });
  return element("div", "", ...missed, ...given);
}

function card(error, before = CONTEXT, after = 1) {
  const start = Math.max(error.place - before, 0);
  const shown = error.turns.slice(start, error.place + after + 1);
  const turns = shown.map(([speaker, text], index) => {
    const words = element("div", "", element("bdi", "", text || "(no text)"));
    const wrong = start + index === error.place;
    if (wrong) words.append(chips(error));
    return element("div", wrong ? "turn wrong" : "turn", element("bdi", "", speaker), words);
  });
  const where = element("small", "", `Dialogue ${error.name}, utterance ${error.place + 1}`);
  const article = element("article", "", where, ...turns);
  if (shown.length < error.turns.length) {
    const more = where.appendChild(element("button", "", "More context"));
    more.onclick = () => article.replaceWith(card(error, before + 10, after + 5));
  }
  return article;
}

function show(start) {
  first = start;
  const shown = matches.slice(first, first + PAGE_SIZE);
  const [from, to, all] = [first + 1, first + shown.length, matches.length].map((n) => n.toLocaleString("en"));
  byId("found").textContent = shown.length ? `Errors ${from} to ${to} of ${all}` : "No errors match.";
  byId("list").replaceChildren(...shown.map((error) => card(error)));
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_SIZE >= matches.length;
}

function filter() {
  const [label, kind, instead, search] = ["label", "kind", "instead", "search"].map((id) => byId(id).value);
  const words = search.trim().toLowerCase();
  const has = (labels, wanted) => (wanted === "" ? labels.length > 0 : labels.includes(Number(wanted)));
  const fits = (own, other) => has(own, label) && (instead === "" || has(other, instead));
  matches = errors.filter(({ missed, extra, turns, place }) =>
    ((kind !== "extra" && fits(missed, extra)) || (kind !== "missed" && fits(extra, missed))) &&
    turns[place][1].toLowerCase().includes(words));
  show(0);
}

function filterFrom(link) {
  byId("label").value = link.dataset.label;
  byId("instead").value = link.dataset.instead ?? "";
  byId("kind").value = link.dataset.instead ? "missed" : "";
  byId("search").value = "";
  filter();
}

const alphabetical = [...data.labels.entries()].sort((a, b) => a[1].localeCompare(b[1]));
for (const id of ["label", "instead"]) {
  byId(id).append(...alphabetical.map(([number, name]) => new Option(name, number)));
}
for (const heading of document.querySelectorAll("#labels th")) heading.onclick = () => sortBy(heading);
for (const link of document.querySelectorAll("a[data-label]")) link.onclick = () => filterFrom(link);
for (const control of document.querySelectorAll("select, input")) control.oninput = control.onchange = filter;
byId("previous").onclick = () => show(first - PAGE_SIZE);
byId("next").onclick = () => show(first + PAGE_SIZE);
filter();
