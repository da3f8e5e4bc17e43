// @ts-nocheck
// Paints one panel of marks on a canvas. The marks are described in ../live/marks.py.
globalThis.minigradPaint = (() => {
  "use strict";

  const [INK, LABEL, GRID, SPINE] = ["#24292f", "#57606a", "#e4e8ec", "#8c959f"];
  const FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, Arial, sans-serif';
  const BOX = [1.35, 1, 0.55]; // a surface's width, depth and height
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const raised = (power) => [...`${power}`].map((c) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[c] ?? "⁻").join("");

  function number(value, digits = 3, [least, most] = [-4, 5]) {
    if (!Number.isFinite(value)) return "NaN";
    const [mantissa, power] = value.toExponential(digits - 1).split("e").map(Number);
    const text = power < least || power > most
      ? `${mantissa === 1 ? "" : `${mantissa}×`}10${raised(power)}`
      : `${Number.isInteger(value) ? value : Number(value.toPrecision(digits))}`;
    return text.replace("-", "−");
  }

  // Between an axis's values and the pixels from `start` to `end`.
  function scale({ range, log }, start, end) {
    const [there, back] = log ? [Math.log10, (u) => 10 ** u] : [(v) => v, (u) => u];
    const [low, high] = range.map(there);
    const slope = (end - start) / (high - low);
    return {
      to: (value) => clamp(start + slope * (there(value) - low), -1e6, 1e6),
      from: (pixel) => back(low + (pixel - start) / slope),
      ticks(count) {
        const rough = (high - low) / count;
        const unit = 10 ** Math.floor(Math.log10(rough));
        let gap = unit * [1, 2, 5, 10].find((n) => n * unit >= rough);
        if (log) gap = Math.max(gap, 1);
        const ticks = [];
        for (let i = Math.floor(low / gap); i * gap <= high + 1e-9 * gap && ticks.length < 60; i++) {
          for (const n of log && high - low < 2 ? [1, 2, 5] : [1]) ticks.push(n * back(i * gap));
        }
        const inside = ticks.filter((v) => there(v) >= low - 1e-9 * gap && there(v) <= high + 1e-9 * gap);
        return inside.length > 1 || count > 6 ? inside : this.ticks(2 * count); // one tick gives no scale
      },
    };
  }

  function flatFrame(panel, width, height, em) {
    const [left, right] = panel.bare ? [0, width] : [(panel.y.label ? 4.4 : 3.3) * em, width - em];
    const [top, bottom] = [2.1 * em, height - (panel.bare ? 0 : panel.x.label ? 3.2 * em : 1.7 * em)];
    let { x: across, y: up } = panel;
    if (panel.equal) { // widen one range, so that a circle is round
      const span = ({ range }) => range[1] - range[0];
      const unit = Math.max(span(across) / (right - left), span(up) / (bottom - top));
      const around = ({ range }, pixels) =>
        ({ range: [-1, 1].map((side) => (range[0] + range[1] + side * unit * pixels) / 2) });
      [across, up] = [around(across, right - left), around(up, bottom - top)];
    }
    const [x, y] = [scale(across, left, right), scale(up, bottom, top)];
    return { left, right, top, bottom, x, y, em, place: (a, b) => [x.to(a), y.to(b), 0] };
  }

  function solidFrame(panel, width, height, em) {
    const [x, y, z] = [..."xyz"].map((name, i) => scale(panel[name], -BOX[i] / 2, BOX[i] / 2));
    const [turn, tilt] = [panel.turn, panel.tilt].map((degrees) => (degrees * Math.PI) / 180);
    const [sin, cos, rise, level] = [Math.sin(turn), Math.cos(turn), Math.sin(tilt), Math.cos(tilt)];
    const tall = (BOX[0] * Math.abs(sin) + BOX[1] * Math.abs(cos)) * rise + BOX[2] * level;
    const top = 2.1 * em;
    const size = Math.min(width / Math.hypot(BOX[0], BOX[1]), (height - top) / tall);
    function place(a, b, c) {
      const [X, Y, Z] = [x.to(a), y.to(b), z.to(c)];
      const near = X * sin - Y * cos;
      const [across, up] = [X * cos + Y * sin, Z * level - near * rise];
      return [width / 2 + size * across, (top + height) / 2 - size * up, near];
    }
    return { left: 0, right: width, top, bottom: height, x, y, z, em, place };
  }

  function write(pen, words, x, y, color, align = "left", halo = false) {
    Object.assign(pen, { fillStyle: color, textAlign: align, textBaseline: "middle" });
    if (halo) {
      Object.assign(pen, { strokeStyle: "#fffc", lineWidth: 3 }).setLineDash([]);
      pen.strokeText(words, x, y);
    }
    pen.fillText(words, x, y);
  }

  function trace(pen, points) { // a missing point breaks the line
    pen.beginPath();
    points.forEach((point, i) => point && pen[points[i - 1] ? "lineTo" : "moveTo"](point[0], point[1]));
    return pen;
  }

  function axes(pen, panel, frame) {
    const { left, right, top, bottom, x, y, em, place } = frame;
    if (panel.z) {
      const [[x0, x1], [y0, y1], [z0]] = [panel.x.range, panel.y.range, panel.z.range];
      const corners = [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]].map((c) => place(...c, z0));
      pen.strokeStyle = SPINE;
      trace(pen, corners).stroke();
      for (const [i, { label }] of [panel.x, panel.y].entries()) { // name the nearer of two edges
        const middle = (k) => corners[k].map((u, axis) => (u + corners[k + 1][axis]) / 2);
        const [px, py] = [middle(i), middle(i + 2)].sort((a, b) => b[2] - a[2])[0];
        const at = clamp(px + 0.14 * (px - right / 2), 2.5 * em, right - 2.5 * em);
        write(pen, label, at, Math.min(py + 1.3 * em, bottom - 0.6 * em), LABEL, "center");
      }
      return;
    }
    for (const tick of x.ticks(Math.max(3, (right - left) / (5 * em)))) {
      pen.strokeStyle = GRID;
      trace(pen, [[x.to(tick), top], [x.to(tick), bottom]]).stroke();
      write(pen, number(tick, 6), x.to(tick), bottom + 0.9 * em, LABEL, "center");
    }
    for (const tick of y.ticks(Math.max(3, (bottom - top) / (2.6 * em)))) {
      trace(pen, [[left, y.to(tick)], [right, y.to(tick)]]).stroke();
      write(pen, number(tick, 4, panel.y.log ? [-2, 3] : [-3, 4]), left - 0.4 * em, y.to(tick), LABEL, "right");
    }
    pen.strokeStyle = SPINE;
    trace(pen, [[left, top], [left, bottom], [right, bottom]]).stroke();
    write(pen, panel.x.label ?? "", (left + right) / 2, bottom + 2.3 * em, LABEL, "center");
    pen.rotate(-Math.PI / 2);
    write(pen, panel.y.label ?? "", -(top + bottom) / 2, 0.7 * em, LABEL, "center");
    pen.rotate(Math.PI / 2);
  }

  // A mesh's faces, the farthest first. Each has its corners as values and as pixels.
  function faces({ x, y, z }, { place }) {
    const all = x.slice(1).flatMap((row, i) => row.slice(1).map((_, j) => {
      const values = [[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1]]
        .map(([r, c]) => [x[r][c], y[r][c], z[r][c]]);
      const pixels = values.map((value) => place(...value));
      return { values, pixels, near: pixels[0][2] + pixels[2][2] };
    }));
    return all.sort((a, b) => a.near - b.near);
  }

  // The points of a mark, as rows of values: one list for a line, and one for each run of a trail.
  function paths(mark, moments) {
    if (mark.kind !== "trail") return [mark.x.map((x, i) => [x, mark.y[i]])];
    const runs = moments[0]?.trails[mark.key] ?? [];
    return runs.map((_, run) => moments.map((moment) => moment.trails[mark.key][run]));
  }

  const placed = (path, frame) => path.map((row) => (row.includes(null) ? null : frame.place(...row)));

  function dot(pen, [x, y], radius) {
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
  }

  const PAINTERS = {
    line: (pen, mark, frame) => trace(pen, placed(paths(mark)[0], frame)).stroke(),
    area: (pen, mark, frame) => trace(pen, placed(paths(mark)[0], frame)).fill(),
    dots(pen, mark, frame) {
      const [radius, top] = [((mark.size ?? 7) * frame.em) / 24, frame.top];
      for (const [x, y] of placed(paths(mark)[0], frame).filter(Boolean)) {
        if (y >= top) dot(pen, [x, y], radius);
        else trace(pen, [[x, top], [x + 5, top + 9], [x - 5, top + 9]]).fill();
      }
    },
    arrow(pen, mark, frame) {
      const [[x0, y0], [x1, y1]] = placed(paths(mark)[0], frame);
      const length = Math.hypot(x1 - x0, y1 - y0);
      const head = Math.min(0.6 * frame.em + pen.lineWidth, length) / (length || 1);
      const [dx, dy] = [head * (x1 - x0), head * (y1 - y0)];
      const barb = (side) => [x1 - dx - side * dy, y1 - dy + side * dx];
      trace(pen, [[x0, y0], barb(0)]).stroke();
      trace(pen, [[x1, y1], barb(0.45), barb(-0.45)]).fill();
    },
    rule(pen, mark, { left, right, top, bottom, x, y, em }) {
      const level = "y" in mark;
      const at = level ? y.to(mark.y) : x.to(mark.x);
      Object.assign(pen, { lineWidth: em / 12 }).setLineDash([5, 4]);
      trace(pen, level ? [[left, at], [right, at]] : [[at, top], [at, bottom]]).stroke();
      const place = level ? [right - 2, at - 0.7 * em] : [at + 3, bottom - 0.7 * em];
      write(pen, mark.text ?? "", ...place, mark.color ?? LABEL, level ? "right" : "left", true);
    },
    text(pen, mark, frame) {
      const [x, y] = frame.place(mark.x, mark.y, mark.z);
      write(pen, mark.text, x, Math.max(y, frame.top + 0.6 * frame.em), mark.color, mark.align, true);
    },
    image(pen, { pixels, columns, smooth, x, y }, { place }) { // base64 of RGBA, by rows from the top
      const data = new ImageData(Uint8ClampedArray.from(atob(pixels), (byte) => byte.charCodeAt(0)), columns);
      const small = minigradDom.element("canvas", { width: columns, height: data.height });
      small.getContext("2d").putImageData(data, 0, 0);
      const [[left, bottom], [right, top]] = [place(x[0], y[0]), place(x[1], y[1])];
      pen.imageSmoothingEnabled = smooth;
      pen.drawImage(small, left, top, right - left, bottom - top);
    },
    mesh(pen, mark, frame) {
      const highest = Math.max(...mark.z.flat());
      frame.mesh = { name: mark.name, faces: faces(mark, frame) };
      pen.lineWidth = 0.7;
      for (const { values, pixels } of frame.mesh.faces) {
        const height = values.reduce((sum, value) => sum + value[2], 0) / (4 * highest);
        const [a, , c] = values; // a steep face is in shadow
        const steep = frame.z ? Math.abs(a[2] - c[2]) / (Math.abs(a[1] - c[1]) + 1e-9) : 0;
        const light = 96 - 24 * Math.sqrt(height) - 14 * Math.tanh(steep / 6);
        pen.fillStyle = `hsl(210 12% ${light}%)`;
        pen.strokeStyle = `hsl(210 12% ${light - (frame.z ? 5 : 0)}%)`;
        trace(pen, [...pixels, pixels[0]]).fill();
        pen.stroke();
      }
    },
    trail(pen, mark, frame, moments) {
      const all = paths(mark, moments).map((path) => placed(path, frame));
      for (const points of all) trace(pen, points).stroke();
      pen.globalAlpha = 1;
      for (const points of all) {
        if (points.at(-1)) dot(pen, points.at(-1), ((mark.size ?? 7) * frame.em) / 24);
      }
    },
  };

  function marks(pen, list, frame, moments) {
    pen.font = `${frame.em}px ${FONT}`;
    for (const mark of list) {
      pen.save();
      pen.beginPath();
      pen.rect(frame.left, frame.top, frame.right - frame.left + 2, frame.bottom - frame.top + 2);
      pen.clip();
      pen.fillStyle = pen.strokeStyle = mark.color ?? LABEL;
      Object.assign(pen, { globalAlpha: mark.opacity ?? 1, lineJoin: "bevel" });
      pen.lineWidth = ((mark.width ?? 1.6) * frame.em) / 12;
      pen.setLineDash(mark.dashed ? [5, 4] : []);
      PAINTERS[mark.kind](pen, mark, frame, moments);
      pen.restore();
    }
  }

  // Paints the title, the axes and the backdrop. Gives the frame, which places values on them.
  function ground(pen, panel, backdrop, width, height) {
    const em = clamp(Math.min(width / 34, height / 22), 11.5, 24);
    const frame = (panel.z ? solidFrame : flatFrame)(panel, width, height, em);
    pen.font = `600 ${1.08 * em}px ${FONT}`;
    if (panel.z || panel.bare) write(pen, panel.title, width / 2, em, INK, "center");
    else write(pen, panel.title ?? "", frame.left, em, INK);
    pen.font = `${em}px ${FONT}`;
    if (!panel.bare) axes(pen, panel, frame);
    marks(pen, backdrop, frame);
    return frame;
  }

  return { ground, marks, paths, number, clamp, scale, FONT, INK };
})();
