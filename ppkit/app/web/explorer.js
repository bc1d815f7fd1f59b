// The explorer's behaviour. Users' text reaches the page only as text nodes.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const [views] = await Promise.all(data.plots.map((item) => Bokeh.embed.embed_item(item)));
const plot = views.roots[0].model;
const everyone = data.id.map((_, i) => i);
const searchable = everyone.map((i) => `${data.id[i]}\n${data.text[i]}`.toLowerCase());
const isWrong = (i) => data.label[i] !== data.predicted[i];
const guess = (i) => data.predicted[i] || "no label";
const start = (i) => data.text[i].slice(0, 90);
const LISTED = 100;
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
  const why = data.predicted[i] ? chance : "nothing in it is known";
  $("heading").textContent = data.id[i];
  $("verdict").textContent = `Label: ${data.label[i]}. Predicted: ${guess(i)} (${why}).`;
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

function list(id, rows) {
  const title = (i) => `${data.id[i]} · ${data.label[i]}${isWrong(i) ? ` × ${guess(i)}` : ""}`;
  const entry = (i) => make("button", `${title(i)} · ${start(i)}`, { onclick: () => visit(i) });
  $(id).replaceChildren(...rows.slice(0, LISTED).map(entry));
}

function find(rows, isSearch = true) {
  fill("found", (found = rows));
  list("found", rows);
  const cut = rows.length > LISTED ? `; the first ${LISTED} are listed` : "";
  $("count").textContent = isSearch ? `${rows.length} found${cut}` : "";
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
  const query = $("search").value.trim().toLowerCase();
  const rows = query ? everyone.filter((i) => searchable[i].includes(query)) : [];
  const isId = (i) => searchable[i].startsWith(`${query}\n`);
  find([...rows.filter(isId), ...rows.filter((i) => !isId(i))], query !== "");
};
$("search").onkeydown = (event) => void (event.key === "Enter" && found.length && visit(found[0]));
$("up").onclick = () => show(parentOf(map));
$("in").onclick = () => zoom(0.5);
$("out").onclick = () => zoom(2);
$("fit").onclick = fit;

const mistakes = everyone.filter(isWrong).sort((a, b) => data.probability[b] - data.probability[a]);
const pairOf = (i) => JSON.stringify([data.label[i], data.predicted[i]].sort());
const pairs = [...Map.groupBy(mistakes.filter((i) => data.predicted[i]), pairOf)];
for (const [pair, rows] of pairs.sort((a, b) => b[1].length - a[1].length).slice(0, LISTED)) {
  const onclick = () => (find(rows), visit(rows[0]));
  $("pairs").append(make("button", `${rows.length} · ${JSON.parse(pair).join(" ↔ ")}`, { onclick }));
}
list("mistakes", mistakes);
show(data.maps[0]);
document.body.dataset.ready = true;
