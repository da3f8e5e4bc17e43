// A ring on a chart, which a mouse, a finger or the arrow keys move to change a setting.
"use strict";

/**
 * The chart's `panel.handle` has an x and a y, each the name of a setting or a number at which it is held.
 * @param {any} chart
 * @param {Record<string, any>} controls
 * @param {{ wanted: () => Record<string, any>, isDrawn: () => boolean, move: (changes: {}) => unknown }} figure
 */
globalThis.minigradHandle = (chart, controls, { wanted, isDrawn, move }) => {
  const { tidy, nudge } = minigradControls;
  const { clamp, number, INK } = minigradPaint;
  const ring = minigradDom.element("button", { type: "button", className: "mg-live-handle" });
  /** @type {number | undefined} on a surface, where the pointer last found it */
  let height;

  /** @returns {[string, number][]} */
  const free = () =>
    [chart.panel.handle.x, chart.panel.handle.y].flatMap((name, axis) => (name in controls ? [[name, axis]] : []));
  /** @param {Record<string, any>} setting */
  function pixelAt(setting) {
    const { x, y, z } = chart.panel.handle;
    return chart.frame.place(setting[x] ?? x, setting[y] ?? y, isDrawn() ? z : (height ?? z));
  }
  /** @param {(name: string, axis: number) => number} to */
  const moveEach = (to) => move(Object.fromEntries(free().map(([name, axis]) => [name, to(name, axis)])));

  /** @param {number[] | undefined} values */
  chart.onpick = (values) => {
    if (!values) return;
    height = values[2];
    moveEach((name, axis) => tidy(controls[name], values[axis]));
  };

  // On the canvas, so that it is there on paper and in a saved picture.
  chart.onpaint = () => {
    const { left, right, top, bottom, em } = chart.frame;
    const [across, down] = pixelAt(wanted());
    const [x, y] = [clamp(across, left, right), clamp(down, top, bottom)];
    const pen = chart.canvas.getContext("2d");
    const halo = { radius: 1.08, lineWidth: em / 2, strokeStyle: "#8883" };
    const rim = { radius: 0.7, lineWidth: em / 6, strokeStyle: INK };
    for (const { radius, ...stroke } of [halo, rim]) {
      Object.assign(pen, stroke).beginPath();
      pen.arc(x, y, radius * em, 0, 2 * Math.PI);
      pen.stroke();
    }
    ring.style.cssText = `left: ${x}px; top: ${y}px`;
    const values = free().map(([name]) => number(wanted()[name], 4)).join(", ");
    ring.ariaLabel = `${chart.panel.handle.label}, at ${values}. The arrow keys move it.`;
  };

  /**
   * How much of each setting's track takes the ring along `arrow` on the screen, however the surface is turned.
   * @param {number[]} arrow
   */
  function shares([across, up]) {
    const { x, y, z, turn } = chart.panel;
    if (free().length === 1) return [across + up, across + up];
    if (!z) return [across, up];
    const [sin, cos] = [Math.sin((turn * Math.PI) / 180), Math.cos((turn * Math.PI) / 180)];
    const { frame } = chart;
    const [wide, deep] = [frame.x.to(x.range[1]), frame.y.to(y.range[1])];
    return [((across * cos - up * sin) * deep) / wide, across * sin + up * cos];
  }

  ring.onpointerdown = (event) => ring.setPointerCapture(event.pointerId);
  ring.onpointermove = (event) => {
    if (ring.hasPointerCapture(event.pointerId)) chart.onpick(chart.valuesAt(chart.pixelOf(event)));
  };
  ring.onkeydown = (event) => {
    const arrow = /** @type {Record<string, number[]>} */ (minigradChart.ARROWS)[event.key];
    if (!arrow || event.altKey || event.metaKey) return;
    event.preventDefault();
    const push = shares(arrow).map((share) => (Math.abs(share) < 0.03 ? 0 : share) * (event.shiftKey ? 10 : 2));
    height = undefined;
    moveEach((name, axis) => nudge(controls[name], wanted()[name], push[axis]));
  };
  chart.box.append(ring);
};
