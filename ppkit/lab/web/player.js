// Plays a film, which player.py describes. Positions count frames from 0, and may lie between two.
const TRAIL = 8; // frames
const SIDES = { "^": [3, 0], v: [3, 0.5], s: [4, 0.125], D: [4, 0] }; // and the turn of the first corner

// Coordinates come as 16-bit floats, from 0 to 1 across their plot.
function unpack(text) {
  const raw = atob(text);
  const numbers = new Float32Array(raw.length / 2);
  for (let i = 0; i < numbers.length; i++) {
    const bits = raw.charCodeAt(2 * i) | (raw.charCodeAt(2 * i + 1) << 8);
    const exponent = (bits >> 10) & 31;
    const size = exponent ? ((1024 + (bits & 1023)) * (1 << exponent)) / (1 << 25) : 0;
    numbers[i] = exponent === 31 ? NaN : bits >> 15 ? -size : size;
  }
  return numbers;
}

// A layer's points at a position, as pixels in the box.
function pointsAt(layer, position, box) {
  const last = layer.xy.length / (2 * layer.count) - 1;
  const frame = Math.min(Math.floor(position), last);
  const share = layer.glide && frame < last ? position - frame : 0;
  const glide = (i) => layer.xy[i] + (share * (layer.xy[i + 2 * layer.count] - layer.xy[i]) || 0);
  return Array.from({ length: layer.count }, (_, point) => {
    const i = 2 * (frame * layer.count + point);
    return [box.left + glide(i) * box.width, box.bottom - glide(i + 1) * box.height];
  });
}

function polygon(pen, [x, y], corners, turn, radiusOf) {
  for (let i = 0; i < corners; i++) {
    const angle = 2 * Math.PI * (turn + i / corners);
    pen.lineTo(x + radiusOf(i) * Math.sin(angle), y - radiusOf(i) * Math.cos(angle));
  }
}

// One of Matplotlib's markers.
function mark(pen, point, marker, radius) {
  pen.beginPath();
  if (marker === "o") pen.arc(...point, radius, 0, 2 * Math.PI);
  else if (marker === "*") polygon(pen, point, 10, 0, (i) => radius * (i % 2 ? 0.45 : 1.1));
  else if (marker in SIDES) polygon(pen, point, ...SIDES[marker], () => 1.25 * radius);
  else polygon(pen, point, 12, marker === "P" ? -1 / 24 : 1 / 12, (i) => radius * (i % 3 < 2 ? 1.3 : 0.5));
  pen.fill();
}

function stroke(pen, points) {
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
}

const inked = (colour, ink) => (!colour || colour === "#000000" ? ink : colour);

const LAYERS = {
  points(pen, layer, points, { film, ink }) {
    points.forEach((point, i) => {
      const style = layer.codes && film.classes[layer.codes[i]];
      if (style) pen.fillStyle = inked(style.color, ink);
      mark(pen, point, style ? style.marker : "o", 0.67 * layer.size);
    });
  },
  star(pen, layer, points) {
    for (const point of points) mark(pen, point, "*", 0.67 * layer.size);
  },
  line: (pen, layer, points) => stroke(pen, points),
  dashes(pen, layer, points) {
    pen.setLineDash([5, 3]);
    stroke(pen, points);
  },
  curve(pen, layer, points, { position }) {
    const frame = Math.min(Math.floor(position), points.length - 1);
    const [from, to = from] = points.slice(frame);
    const head = from.map((value, axis) => value + (position - frame) * (to[axis] - value));
    stroke(pen, [...points.slice(0, frame + 1), head]);
    mark(pen, head, "o", 4);
    pen.globalAlpha = 0.15;
    stroke(pen, points);
  },
  trails(pen, layer, points, { position, box }) {
    const past = [];
    for (let frame = Math.max(Math.ceil(position) - TRAIL, 0); frame < position; frame++) {
      past.push(pointsAt(layer, frame, box));
    }
    points.forEach((point, i) => stroke(pen, [...past.map((then) => then[i]), point]));
  },
  arrows(pen, layer, points, { box, plot }) {
    const [[left, right], [low, high]] = [plot.xlim, plot.ylim];
    const x = box.left - (left / (right - left)) * box.width;
    const y = box.bottom + (low / (high - low)) * box.height;
    points.forEach((tip, i) => {
      const angle = Math.atan2(tip[0] - x, y - tip[1]);
      stroke(pen, [[x, y], tip]);
      pen.beginPath();
      polygon(pen, tip, 3, angle / (2 * Math.PI), () => 4);
      pen.fill();
      pen.textAlign = tip[0] < x ? "right" : "left";
      pen.fillText(layer.labels[i], tip[0] + 7 * Math.sin(angle), tip[1] - 9 * Math.cos(angle));
    });
  },
};

// Round values between two limits, each with its share of the way.
function ticks([low, high]) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= 4.5);
  const found = [];
  for (let i = Math.ceil(low / step); i * step <= high; i++) {
    found.push([Number((i * step).toPrecision(6)), (i * step - low) / (high - low)]);
  }
  return found;
}

// Draws the axes and their text in one share of the canvas, and gives the box inside them.
function drawAxes(pen, plot, start, room, tall) {
  const numbers = plot.ticks ? ticks(plot.ylim) : [];
  const widest = Math.max(0, ...numbers.map(([value]) => pen.measureText(value).width + 6));
  const margin = 8 + widest + (plot.ylabel ? 18 : 0);
  let [width, height] = [room - margin - 12, tall - 62];
  if (plot.square) width = height = Math.min(width, height);
  const [left, bottom] = [start + margin + (room - margin - 12 - width) / 2, 24 + height];
  stroke(pen, [[left, bottom - height], [left, bottom], [left + width, bottom]]);
  pen.textAlign = "right";
  for (const [value, share] of numbers) pen.fillText(value, left - 5, bottom - share * height);
  pen.textAlign = "center";
  for (const [value, share] of plot.ticks ? ticks(plot.xlim) : []) {
    pen.fillText(value, left + share * width, bottom + 11);
  }
  pen.fillText(plot.title, left + width / 2, 11, room);
  pen.fillText(plot.xlabel, left + width / 2, bottom + (plot.ticks ? 27 : 13), room);
  pen.rotate(-Math.PI / 2);
  pen.fillText(plot.ylabel, height / 2 - bottom, left - widest - 11, height);
  pen.rotate(Math.PI / 2);
  return { left, bottom, width, height };
}

function drawFrame(canvas, film, position) {
  const { color: ink, fontSize } = getComputedStyle(canvas);
  const zoom = parseFloat(fontSize) / 13; // a page that fills a screen has larger text and marks
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(zoom * devicePixelRatio, zoom * devicePixelRatio);
  Object.assign(pen, { font: "13px system-ui, sans-serif", textBaseline: "middle", lineJoin: "round" });
  pen.fillStyle = pen.strokeStyle = ink;
  const room = canvas.clientWidth / zoom / film.plots.length;
  film.plots.forEach((plot, number) => {
    const box = drawAxes(pen, plot, number * room, room, canvas.clientHeight / zoom);
    for (const layer of plot.layers) {
      pen.save();
      pen.beginPath();
      pen.rect(box.left - 4, box.bottom + 4, box.width + 8, -box.height - 8);
      if (layer.kind !== "arrows") pen.clip();
      pen.fillStyle = pen.strokeStyle = inked(layer.colour, ink);
      Object.assign(pen, { globalAlpha: layer.alpha, lineWidth: 1.33 * layer.size });
      LAYERS[layer.kind](pen, layer, pointsAt(layer, position, box), { film, plot, box, position, ink });
      pen.restore();
    }
  });
}

function legendEntry({ name, color, marker }, ink) {
  const sample = Object.assign(document.createElement("canvas"), { width: 28, height: 28 });
  const pen = Object.assign(sample.getContext("2d"), { fillStyle: inked(color, ink) });
  mark(pen, [14, 14], marker, 9);
  const entry = document.createElement("span");
  entry.append(sample, name);
  return entry;
}

// `stopped` is told the frame, counted from 1, whenever the film comes to rest.
function createPlayer(el, stopped = () => {}) {
  el.classList.add("ppkit-player", "tex2jax_ignore", "mathjax_ignore");
  el.innerHTML = `<div class="bar"><button></button><input type="range" min="1" aria-label="Frame"></div>
    <p class="caption"></p><p class="note"></p><canvas role="img"></canvas><div class="legend"></div>`;
  const [button, slider, caption, note, canvas, legend] = el.querySelectorAll("button, input, p, canvas, .legend");
  let film, request;
  let position = 0;
  const last = () => film.captions.length - 1;

  function draw() {
    if (!film) return;
    slider.value = Math.floor(position) + 1;
    caption.textContent = film.captions[Math.floor(position)];
    drawFrame(canvas, film, position);
    el.dispatchEvent(new Event("ppkit-frame", { bubbles: true }));
  }

  function drawAll() {
    const ink = getComputedStyle(el).color;
    legend.replaceChildren(...(film?.classes ?? []).map((style) => legendEntry(style, ink)));
    draw();
  }

  function setPlaying(playing) {
    cancelAnimationFrame(request);
    el.classList.toggle("playing", playing);
    button.textContent = playing ? "❚❚" : "▶";
    button.setAttribute("aria-label", playing ? "Pause" : "Play");
  }

  function rest(frame) {
    setPlaying(false);
    position = Math.min(Math.max(frame - 1, 0), last());
    draw();
  }

  function stop() {
    rest(Math.floor(position) + 1);
    stopped(position + 1);
  }

  function play(from) {
    setPlaying(true);
    const before = (from / (last() || 1)) ** (1 / film.ease);
    let began;
    request = requestAnimationFrame(function tick(now) {
      began ??= now;
      const share = Math.min(before + (now - began) / 1000 / film.seconds, 1);
      position = last() * share ** film.ease;
      if (share === 1) return stop();
      draw();
      request = requestAnimationFrame(tick);
    });
  }

  // If a film is playing, another plays from its start, and a new cut of the same one goes on.
  function load(text, frame) {
    const before = film?.captions.join();
    film = JSON.parse(text);
    for (const layer of film.plots.flatMap((plot) => plot.layers)) layer.xy = unpack(layer.xy);
    slider.max = film.captions.length;
    note.textContent = film.note;
    canvas.setAttribute("aria-label", film.plots.map((plot) => plot.title).join("; "));
    if (!el.matches(".playing")) {
      position = Math.min((frame ?? film.start ?? Infinity) - 1, last());
    } else if (before !== film.captions.join()) {
      position = 0;
      play(0);
    }
    drawAll();
  }

  button.onclick = () => (el.matches(".playing") ? stop() : play(position < last() ? position : 0));
  slider.oninput = () => rest(slider.valueAsNumber);
  slider.onchange = stop;
  setPlaying(false);
  const sizes = new ResizeObserver(drawAll);
  const themes = new MutationObserver(drawAll);
  sizes.observe(canvas);
  themes.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });

  return {
    load,
    seek: (frame) => film && !el.matches(".playing") && rest(frame),
    close() {
      setPlaying(false);
      sizes.disconnect();
      themes.disconnect();
    },
  };
}

// The offline page: a button for each film.
function showScenes(nav, el, films) {
  const player = createPlayer(el);
  for (const [name, film] of films) {
    const button = nav.appendChild(document.createElement("button"));
    button.textContent = name;
    button.onclick = () => {
      for (const other of nav.children) other.setAttribute("aria-pressed", other === button);
      player.load(film);
    };
  }
  nav.firstChild.click();
  nav.hidden = films.length < 2;
}

// The widget. Its film is part of its state, so a view needs no answer from a busy kernel.
function render({ model, el }) {
  const player = createPlayer(el, (frame) => {
    model.set("shown", frame);
    model.save_changes();
  });
  const load = () => model.get("film") && player.load(model.get("film"), model.get("shown"));
  model.on("change:film", load);
  model.on("change:shown", () => player.seek(model.get("shown")));
  load();
  return player.close;
}

export default { render };
