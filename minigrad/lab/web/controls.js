// @ts-nocheck
// The controls for a Range and for Options, as ../live/settings.py describes them.
globalThis.minigradControls = (() => {
  "use strict";

  const { clamp, scale } = minigradPaint;
  const { element } = minigradDom;
  let made = 0;

  // A value that the control allows, from one that may be anything. Undefined if there is none.
  function check(control, value) {
    if (control.values) return control.values.find((allowed) => allowed === `${value}`);
    const usable = typeof value === "number" || (typeof value === "string" && value.trim());
    if (!usable || !Number.isFinite(Number(value))) return undefined;
    const bounded = clamp(Number(value), control.low, control.high);
    return control.whole ? Math.round(bounded) : bounded;
  }

  const track = ({ low, high, log }) => scale({ range: [low, high], log }, 0, 100);
  const tidy = (control, value) => check(control, Number(value.toPrecision(control.slider ? 3 : 4)));

  // The value that is `percent` of the track further on, and never the same one for rounding.
  function nudge(control, value, percent) {
    const moved = track(control).from(track(control).to(value) + percent);
    return tidy(control, moved) === value ? check(control, moved) : tidy(control, moved);
  }

  function slider(control, change) {
    const range = element("input", { type: "range", min: 0, max: 100, step: "any", ariaLabel: control.label });
    const box = element("input", { type: "number", step: "any", ariaLabel: `${control.label}, as a number` });
    let current;
    function show(value) {
      box.value = range.ariaValueText = current = value;
      if (tidy(control, track(control).from(range.valueAsNumber)) !== value) range.value = track(control).to(value);
    }
    range.oninput = () => change(tidy(control, track(control).from(range.valueAsNumber)));
    box.onchange = () => change(check(control, box.value) ?? current);
    return { parts: [range, box], show };
  }

  function buttons(control, change) {
    const name = `mg-options-${made++}`;
    const inputs = control.values.map((value) =>
      element("input", { type: "radio", name, value, onchange: () => change(value) }));
    const labels = inputs.map((input) => element("label", {}, input, element("span", {}, input.value)));
    const group = element("div", { className: "mg-live-options", role: "radiogroup", ariaLabel: control.label }, ...labels);
    return { parts: [group], show: (value) => inputs.forEach((input) => (input.checked = input.value === value)) };
  }

  function menu(control, change) {
    const options = control.values.map((value) => element("option", {}, value));
    const select = element("select", { ariaLabel: control.label, onchange: () => change(select.value) }, ...options);
    return { parts: [select], show: (value) => (select.value = value) };
  }

  // Gives { row, show(value) }. `change` hears each value that the reader chooses.
  function control(description, change, compact = false) {
    const make = !description.values ? slider : compact ? menu : buttons;
    const { parts, show } = make(description, change);
    const name = element("span", { ariaHidden: true }, description.label);
    return { row: element("div", { className: "mg-live-row" }, name, ...parts), show };
  }

  return { control, check, tidy, nudge };
})();
