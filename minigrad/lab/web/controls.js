// The controls of every figure and of the playground, as ../controls.py describes them.
"use strict";

/**
 * @typedef {{ label: string, default: number, low: number, high: number, log?: boolean, whole?: boolean,
 *   slider?: boolean }} Range
 * @typedef {{ label: string, default: string, values: string[], kind?: string, interval?: number }} Listed
 * @typedef {Range | Listed} Control
 * @typedef {Record<string, string | number>} Setting
 * @typedef {(value: any) => unknown} Change hears each value that the reader chooses
 * @typedef {{ parts: HTMLElement[], show: (value: any) => void }} Parts
 */

globalThis.minigradControls = (() => {
  const { element } = minigradDom;
  const calm = matchMedia("(prefers-reduced-motion: reduce)");
  const CALM_INTERVAL = 1000; // milliseconds a frame, for a reader who asked for less motion
  const uniqueName = () => `mg-${Math.random().toString(36).slice(2)}`;

  /**
   * A value that the control allows, from one that may be anything. Undefined if there is none.
   * @param {Pick<Range, "low" | "high" | "whole"> | Pick<Listed, "values">} control
   * @param {unknown} value
   * @returns {any}
   */
  function check(control, value) {
    if ("values" in control) return control.values.find((allowed) => allowed === `${value}`);
    const usable = typeof value === "number" || (typeof value === "string" && value.trim());
    if (!usable || !Number.isFinite(Number(value))) return undefined;
    const bounded = Math.min(Math.max(Number(value), control.low), control.high);
    return control.whole ? Math.round(bounded) : bounded;
  }

  /** @type {(range: Range, value: number) => number} */
  const toPercent = ({ low, high, log }, value) =>
    100 * (log ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low));
  /** @type {(range: Range, percent: number) => number} */
  const fromPercent = ({ low, high, log }, percent) =>
    log ? low * (high / low) ** (percent / 100) : low + ((high - low) * percent) / 100;
  /** @type {(range: Range, value: number) => number} */
  const tidy = (range, value) =>
    check(range, range.whole ? value : Number(value.toPrecision(range.slider === false ? 4 : 3)));

  /**
   * The value that is `percent` of the track further on, and never the same one for rounding.
   * @type {(range: Range, value: number, percent: number) => number}
   */
  function nudge(range, value, percent) {
    if (!percent) return value;
    const moved = fromPercent(range, toPercent(range, value) + percent);
    if (tidy(range, moved) !== value) return tidy(range, moved);
    return check(range, range.whole ? value + Math.sign(percent) : moved);
  }

  /**
   * A browser moves the thumb as soon as a finger lands, though it may have come to scroll. This one waits to see.
   * @param {string} label
   * @param {() => void} moved
   */
  function newSlider(label, moved) {
    const slider = element("input", { type: "range", min: "0", ariaLabel: label });
    /** @type {{ x: number, y: number, before: string, held?: string } | undefined} */
    let touch;
    function accept() {
      const held = touch?.held;
      touch = undefined;
      if (held === undefined) return;
      slider.value = held;
      moved();
    }
    slider.oninput = () => {
      if (touch) [touch.held, slider.value] = [slider.value, touch.before];
      else moved();
    };
    slider.onpointerdown = ({ pointerType, x, y }) => {
      touch = pointerType === "touch" ? { x, y, before: slider.value } : undefined;
    };
    slider.onpointermove = ({ x, y }) =>
      touch && Math.abs(x - touch.x) > Math.max(Math.abs(y - touch.y), 8) && accept();
    slider.onpointerup = accept;
    slider.onpointercancel = () => (touch = undefined);
    return slider;
  }

  /** @type {(range: Range, change: Change) => Parts} */
  function anyNumber(range, change) {
    const slider = Object.assign(newSlider(range.label, () => choose(underThumb())), { step: "any" });
    const box = element("input", { type: "number", step: "any", ariaLabel: `${range.label}, as a number` });
    /** @type {() => number} */
    const underThumb = () => tidy(range, fromPercent(range, slider.valueAsNumber));
    let current = NaN;

    /** @param {number} value */
    function show(value) {
      if (value === current) return; // the reader may be typing another
      current = value;
      box.value = slider.ariaValueText = `${value}`;
      if (underThumb() !== value) slider.valueAsNumber = toPercent(range, value);
    }
    /** @param {number} value */
    function choose(value) {
      const changed = value !== current;
      show(value);
      box.value = `${value}`;
      if (changed) change(value);
    }
    slider.onkeydown = (event) => { // left to the browser, a key may move it too little to count
      const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
      if (!direction || event.altKey || event.metaKey) return;
      event.preventDefault();
      choose(nudge(range, current, direction));
    };
    box.onchange = () => choose(check(range, box.value) ?? current);
    return { parts: [element("div", { className: "mg-track" }, slider), box], show };
  }

  /** @param {string} label */
  const playButton = (label) =>
    element("button", { type: "button", className: "mg-play", ariaLabel: `Play ${label}`, ariaPressed: "false" });

  /** @type {(listed: Listed, change: Change) => Parts} */
  function notches({ label, values, kind, interval = 0 }, change) {
    const last = values.length - 1;
    const stops = element("datalist", { id: uniqueName() }, ...values.map((_, i) => new Option("", `${i}`)));
    const slider = newSlider(label, () => {
      setPlaying(false);
      change(moveTo(slider.valueAsNumber));
    });
    slider.max = `${last}`;
    slider.setAttribute("list", stops.id);
    const texts = ["", ...values].map((text) => element("span", {}, text));
    const button = playButton(label);
    /** @type {object | undefined} */
    let film;

    /** @param {boolean} playing */
    function setPlaying(playing) {
      film = playing ? {} : undefined;
      button.ariaPressed = `${playing}`;
    }
    /** @param {string} value */
    function show(value) {
      if (value === slider.ariaValueText) return;
      setPlaying(false);
      moveTo(values.indexOf(value));
    }
    /** @param {number} position */
    function moveTo(position) {
      slider.valueAsNumber = position;
      return (texts[0].textContent = slider.ariaValueText = values[position]);
    }
    button.onclick = async () => {
      setPlaying(!film);
      const mine = film;
      while (mine && film === mine) {
        const next = (slider.valueAsNumber + 1) % values.length;
        if (next === last) setPlaying(false);
        const pace = calm.matches ? Math.max(interval, CALM_INTERVAL) : interval;
        // A change may give a promise of its picture, so that a slow line skips no frames.
        await Promise.all([change(moveTo(next)), new Promise((resolve) => setTimeout(resolve, pace))]);
      }
    };
    const track = element("div", { className: "mg-track" }, ...(kind === "play" ? [button] : []), slider, stops);
    return { parts: [track, element("span", { className: "mg-value", ariaHidden: "true" }, ...texts)], show };
  }

  /** @type {(listed: Listed, change: Change) => Parts} */
  function buttons({ label, values }, change) {
    const name = uniqueName();
    const inputs = values.map((value, i) =>
      element("input", { type: "radio", name, value: `${i}`, oninput: () => change(value) })
    );
    const labels = inputs.map((input, i) => element("label", {}, input, element("span", {}, values[i])));
    const group = element("div", { className: "mg-options", role: "radiogroup", ariaLabel: label }, ...labels);
    return { parts: [group], show: (value) => inputs.forEach((input, i) => (input.checked = values[i] === value)) };
  }

  /** @type {(listed: Listed, change: Change) => Parts} */
  function menu({ label, values }, change) {
    const select = element("select", { ariaLabel: label }, ...values.map((value) => new Option(value, value)));
    select.onchange = () => change(select.value);
    return { parts: [select], show: (value) => (select.value = value) };
  }

  /**
   * @param {Control} description
   * @param {Change} change
   * @param {boolean} compact whether a choice is a menu
   */
  function control(description, change, compact = false) {
    const { parts, show } = "values" in description
      ? (["slider", "play"].includes(description.kind ?? "") ? notches : compact ? menu : buttons)(description, change)
      : anyNumber(description, change);
    return { row: row(description.label, ...parts), show };
  }

  /** @type {(label: string, ...parts: HTMLElement[]) => HTMLElement} */
  const row = (label, ...parts) =>
    element(
      "div",
      { className: "mg-control" },
      element("span", { className: "mg-label", ariaHidden: "true" }, label),
      ...parts,
    );

  /**
   * Whatever of `wanted` these controls can take.
   * @param {Record<string, Parameters<typeof check>[0]>} controls
   * @param {Record<string, unknown>} wanted
   * @returns {Setting}
   */
  function usable(controls, wanted) {
    const values = Object.entries(controls).map(([name, one]) => [name, check(one, wanted?.[name])]);
    return Object.fromEntries(values.filter(([, value]) => value !== undefined));
  }

  /** @type {(controls: Record<string, Control>) => Setting} */
  const defaults = (controls) => Object.fromEntries(Object.entries(controls).map(([name, one]) => [name, one.default]));

  return { control, row, newSlider, playButton, check, usable, defaults, tidy, nudge };
})();
