// @ts-nocheck
// The playground's four charts, drawn from runs: { name, color, setup, columns, layers, watched, dead }.
"use strict";

globalThis.minigradRunCharts = (parent, colors) => {
  const charts = Array.from({ length: 4 }, () => new minigradChart.Chart(parent));
  const [INK, GREY] = [minigradPaint.INK, "#6e7781"];

  // An explosion would flatten all the rest, so an axis stops at `ceiling`.
  function axis(marks, ceiling, alwaysLog) {
    const values = marks.flatMap((mark) => (Array.isArray(mark.y) ? mark.y : [])).filter((value) => value > 0);
    const low = Math.max(values.reduce((a, b) => Math.min(a, b), ceiling), 1e-6);
    const high = Math.min(values.reduce((a, b) => Math.max(a, b), low), ceiling);
    const log = alwaysLog || high > 4 * low;
    return { log, range: log ? [low / 1.3, high * 1.3] : [0.95 * low, 1.05 * high] };
  }

  return (runs) => {
    const latest = runs.at(-1);
    const line = (run, column, look) =>
      ({ kind: "line", name: run.name, x: run.columns.step, y: run.columns[column], color: run.color, ...look });
    const each = (column) => runs.map((run) => line(run, column, run === latest ? {} : { width: 1.1, opacity: 0.6 }));
    const x = { label: "step", range: [0, Math.max(20, ...runs.map((run) => run.columns.step.length))] };
    const deaths = runs.filter((run) => run.dead).map(({ columns, color }) =>
      ({ kind: "rule", x: columns.step.at(-1), text: "✕ dead", color }));
    const key = (marks) => marks.map(({ name, color }, i) => ({ kind: "key", text: name, color, row: i }));

    const clips = latest && latest.setup.setting.clip !== "none";
    const clipped = clips ? [line(latest, "after clipping", { name: "clipped", color: INK, width: 1 })] : [];
    const palette = [...colors.slice(2), GREY];
    const layers = (latest?.layers ?? []).map((name, i) =>
      line(latest, name, { name, color: palette[i % 5], dashed: i >= 5, width: 1.1 }));
    const watched = latest?.watched ?? "largest weight";
    [
      ["Loss", [...each("loss"), ...deaths], 1e3, false],
      [clips ? "Gradient norm, raw and clipped" : "Gradient norm", [...each("grad_norm"), ...clipped, ...key(clipped)], 1e6, true],
      ["Each layer's norm", [...layers, ...key(layers)], 1e6, true],
      [`The ${watched}`, each(watched), 1e6, false],
    ].forEach(([title, marks, ceiling, log], i) => {
      const y = runs.length ? axis(marks, ceiling, log) : { range: [0, 1] };
      charts[i].draw({ title, x, y, marks, link: "playground" });
    });
  };
};
