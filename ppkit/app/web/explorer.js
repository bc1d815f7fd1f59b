// The explorer's behaviour. Users' text reaches the page only as text nodes.
const $ = (id) => document.getElementById(id);
addEventListener("message", ({ source, data }) => { // a notebook tells its theme
  if (source === parent && data?.scheme) document.documentElement.style.colorScheme = data.scheme;
});
const data = JSON.parse($("data").textContent);
const [views] = await Promise.all(data.plots.map((item) => Bokeh.embed.embed_item(item)));
const plot = views.roots[0].model;
const everyone = data.id.map((_, i) => i);
const fold = (text) => text.normalize("NFKC").toLowerCase();
const searchable = everyone.map((i) => fold(`${data.id[i]}\n${data.label[i]}\n${data.text[i]}`));
const isWrong = (i) => data.label[i] !== data.predicted[i];
const start = (i) => data.text[i].slice(0, 90);
const BATCH = 100; // rows that a list gains as its end comes near
let map, place, found = [], chosen = [];

function make(tag, content, properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...[content].flat());
  return element;
}

for (const each of data.maps) {
  each.branch = new Map(each.groups.flatMap((group, b) => group.map((name) => [name, b])));
}
// Maps come parents first, so the last that holds some classes is where they part.
const mapOf = (names) => data.maps.findLast((m) => names.every((name) => m.branch.has(name)));
const parentOf = (child) =>
  data.maps.findLast((m) => m.branch.size > child.branch.size && m.branch.has(child.groups[0][0]));

function colour(name) {
  const byClass = map.branch.size <= data.colours.length;
  return data.colours[byClass ? [...map.branch.keys()].indexOf(name) : map.branch.get(name)];
}

function fill(layer, rows) {
  const here = rows.filter((i) => place.has(i));
  const colours = new Map([...map.branch.keys()].map((name) => [name, colour(name)]));
  plot.document.get_model_by_name(layer).data = {
    x: here.map((i) => map.x[place.get(i)]),
    y: here.map((i) => map.y[place.get(i)]),
    colour: here.map((i) => colours.get(data.label[i])),
    tip: here.map((i) => `${data.id[i]} (${data.label[i]}): ${start(i)}`),
  };
}

function fit() {
  for (const [range, values] of [[plot.x_range, map.x], [plot.y_range, map.y]]) {
    const low = Math.min(0, ...values), high = Math.max(0, ...values), pad = (high - low) / 25 + 0.01;
    range.setv({ start: low - pad, end: high + pad });
  }
}

function zoom(factor) {
  for (const [range, values] of [[plot.x_range, map.x], [plot.y_range, map.y]]) {
    const centre = values[place.get(chosen[0])] ?? (range.start + range.end) / 2;
    const half = ((range.end - range.start) / 2) * factor;
    range.setv({ start: centre - half, end: centre + half });
  }
}

function legendEntry(group) {
  const name = (label) => [make("span", " ● ", { style: `color:${colour(label)}` }), make("bdi", label)];
  const names = group.slice(0, 8).flatMap(name);
  if (group.length === 1) return make("span", names);
  const onclick = () => (show(mapOf(group)), $("up").focus());
  return make("button", [`▸ ${group.length} classes:`, ...names], { onclick, title: `Step into: ${group.join(", ")}` });
}

function show(next) {
  if (next === map) return;
  map = next;
  place = new Map(map.rows.map((row, at) => [row, at]));
  fill("right", map.rows.filter((i) => !isWrong(i)));
  fill("wrong", map.rows.filter(isWrong));
  fill("found", found);
  fill("chosen", chosen);
  fit();
  const ends = map.poles.flat().map((words) => words.slice(0, 4).join(", "));
  ["left", "right", "bottom", "top"].forEach((id, end) => ($(id).textContent = ends[end]));
  $("where").textContent = `${map.branch.size} classes, ${map.rows.length} documents`;
  $("up").disabled = !parentOf(map);
  $("legend").replaceChildren(...map.groups.map(legendEntry));
}

function marked(text, weight) {
  return make("mark", text, { className: weight > 0 ? "for" : "against", title: weight.toFixed(3) });
}

function highlighted(text, reasons) {
  const weights = new Float32Array(text.length + 1), parts = [];
  const spaced = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Arabic}\p{sc=Hangul}\d]`;
  const edge = `(?:(?<!${spaced})|(?!${spaced}))`; // not inside a word
  for (const [phrase, weight] of reasons) {
    const literal = phrase.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    for (const match of text.matchAll(new RegExp(edge + literal + edge, "giu"))) {
      for (let at = 0; at < match[0].length; at++) weights[match.index + at] += weight;
    }
  }
  for (let from = 0, to = 1; to <= text.length; to++) {
    if (to < text.length && weights[to] === weights[from]) continue;
    parts.push(weights[from] ? marked(text.slice(from, to), weights[from]) : text.slice(from, to));
    from = to;
  }
  return parts;
}

function choose(i) {
  fill("chosen", (chosen = [i]));
  const chance = `probability ${data.probability[i].toFixed(2)}; runner-up ${data.runnerUp[i]}`;
  const why = data.known[i] ? chance : "a guess, since nothing in it is known";
  $("heading").textContent = data.id[i];
  $("verdict").textContent = `Label: ${data.label[i]}. Predicted: ${data.predicted[i]} (${why}).`;
  const toward = (className, name) => make("mark", ["toward ", make("bdi", name)], { className });
  const key = ["Key: ", toward("for", data.predicted[i]), " ", toward("against", data.rival[i])];
  $("key").replaceChildren(...(data.reasons[i].length ? key : []));
  $("reasons").replaceChildren(...data.reasons[i].flatMap((reason) => [marked(...reason), " "]));
  $("text").replaceChildren(make("span", highlighted(data.text[i], data.reasons[i])));
}

function visit(i) {
  if (isWrong(i)) show(mapOf([data.label[i], data.predicted[i]]) ?? data.maps[0]);
  else if (!place.has(i)) show(data.maps[0]);
  const inside = (range, value) => range.start < value && value < range.end;
  if (!inside(plot.x_range, map.x[place.get(i)]) || !inside(plot.y_range, map.y[place.get(i)])) fit();
  choose(i);
  $("plot").scrollIntoView({ block: "nearest" });
}

// A list is one stop for the Tab key; the arrows, Home and End move within it.
function list(id, items, entry) {
  const box = $(id);
  function grow(count) {
    const from = box.children.length;
    for (const item of items.slice(from, from + count)) box.append(entry(item));
  }
  function makeStop(button) {
    box.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
    button?.setAttribute("tabindex", 0);
  }
  box.onscroll = () => {
    if (box.scrollTop + 2 * box.clientHeight > box.scrollHeight) grow(BATCH);
  };
  box.onkeydown = (event) => {
    const at = [...box.children].indexOf(event.target);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: items.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    grow(Math.max(0, to + 1 - box.children.length));
    makeStop(box.children[to] ?? event.target);
    box.children[to]?.focus();
  };
  box.replaceChildren();
  box.scrollTop = 0;
  grow(BATCH);
  makeStop(box.firstChild);
}

const named = (name) => make("bdi", name, { className: "name", title: name });

function documentEntry(i) {
  const parts = [named(data.id[i]), make("bdi", start(i), { className: "start" }), named(data.label[i])];
  if (isWrong(i)) parts.push("×", named(data.predicted[i]));
  return make("button", parts, { tabIndex: -1, onclick: () => visit(i) });
}

function pairEntry([pair, rows]) {
  const [first, second] = JSON.parse(pair).map(named);
  const onclick = () => (find(rows), visit(rows[0]));
  return make("button", [named(`${rows.length}`), first, "↔", second], { tabIndex: -1, onclick });
}

function find(rows, isSearch = true) {
  fill("found", (found = rows));
  list("found", rows, documentEntry);
  $("count").textContent = isSearch ? `${rows.length} found` : "";
}

window.tapped = (x, y) => {
  const across = $("plot").clientWidth / (plot.x_range.end - plot.x_range.start);
  const up = $("plot").clientHeight / (plot.y_range.end - plot.y_range.start);
  const gaps = map.x.map((_, at) => Math.hypot((map.x[at] - x) * across, (map.y[at] - y) * up));
  const least = Math.min(...gaps); // in pixels
  const nearest = map.rows.filter((_, at) => gaps[at] === least); // copies take turns
  if (least < 20) choose(nearest[(nearest.indexOf(chosen[0]) + 1) % nearest.length]);
};

$("search").oninput = () => {
  const query = fold($("search").value).trim(), words = query.split(/\s+/);
  const rows = query ? everyone.filter((i) => words.every((word) => searchable[i].includes(word))) : [];
  // The document with that id comes first, then those with the very phrase.
  const rank = (i) => (searchable[i].startsWith(`${query}\n`) ? 0 : searchable[i].includes(query) ? 1 : 2);
  find([0, 1, 2].flatMap((place) => rows.filter((i) => rank(i) === place)), query !== "");
};
$("search").onkeydown = (event) => void (event.key === "Enter" && found.length && visit(found[0]));
$("up").onclick = () => show(parentOf(map));
$("in").onclick = () => zoom(0.5);
$("out").onclick = () => zoom(2);
$("fit").onclick = fit;

const mistakes = everyone.filter(isWrong).sort((a, b) => data.probability[b] - data.probability[a]);
const pairs = new Map();
for (const i of mistakes.filter((i) => data.known[i])) {
  const pair = JSON.stringify([data.label[i], data.predicted[i]].sort());
  if (!pairs.has(pair)) pairs.set(pair, []);
  pairs.get(pair).push(i);
}
list("pairs", [...pairs].sort((a, b) => b[1].length - a[1].length), pairEntry);
list("mistakes", mistakes, documentEntry);
show(data.maps[0]);
document.body.dataset.ready = true;
