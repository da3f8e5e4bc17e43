// @ts-nocheck
// The playground's set-up, to and from the part of the address after "#", which no server sees.
"use strict";

globalThis.minigradAddress = (() => {
  const { check } = minigradControls;
  const MAX_CHANGES = 1000;

  function write({ setting, changes, text }) {
    const fields = new URLSearchParams(setting);
    if (changes.length) fields.set("changes", changes.map((change) => change.join("_")).join("*"));
    if (text) fields.set("text", text);
    return `#${fields}`;
  }

  // Gives a set-up that is safe to run, and the names of the fields that it had to mend.
  function read(hash, settings, maxText) {
    const fields = new URLSearchParams(hash.slice(1));
    const mended = new Set();
    function checked(control, value, name) {
      const usable = check(control, value);
      if (usable !== value && usable !== Number(value)) mended.add(name);
      return usable;
    }
    const setting = Object.fromEntries(Object.entries(settings).map(([name, control]) =>
      [name, (fields.has(name) ? checked(control, fields.get(name), name) : undefined) ?? control.default]));

    const listed = fields.get("changes")?.split("*") ?? [];
    const changes = listed.slice(0, MAX_CHANGES).flatMap((entry) => {
      const [when, what, value] = entry.split("_");
      const change = [checked({ ...settings.steps, low: 0 }, when, "changes"), what];
      if (what !== "bad") change.push(["rate", "threshold"].includes(what) ? checked(settings[what], value, "changes") : undefined);
      return change.includes(undefined) ? [] : [change];
    });
    if (changes.length < listed.length) mended.add("changes");

    const characters = [...(fields.get("text") ?? "")];
    if (characters.length > maxText) mended.add("text");
    const text = characters.slice(0, maxText).join("");
    return { setup: { setting, changes: changes.sort((a, b) => a[0] - b[0]), text }, mended: [...mended] };
  }

  return { read, write, MAX_CHANGES };
})();
