// A figure as a PNG that can stand alone: its panels side by side on white, and words under them.
"use strict";

/**
 * @param {(HTMLCanvasElement | ImageBitmap)[]} panels
 * @param {[string, string | number][]} setting each control's label and value
 * @param {string} readout
 * @returns {Promise<Blob>}
 */
globalThis.minigradPicture = (panels, setting, readout) => {
  const sheet = minigradDom.element("canvas");
  const pen = /** @type {CanvasRenderingContext2D} */ (sheet.getContext("2d"));
  const width = panels.reduce((sum, panel) => sum + panel.width, 0);
  const height = Math.max(...panels.map((panel) => panel.height));
  const em = height / 23;
  const font = (pen.font = `${em}px system-ui, sans-serif`);

  const lines = [];
  for (const text of [setting.map((pair) => pair.join(":\xa0")).join("  ·  "), ...readout.split("\n")]) {
    if (text) lines.push("");
    for (const word of text.match(/[^ ]+ */g) ?? []) {
      if (pen.measureText(lines.at(-1) + word).width > width - 2 * em) lines.push("");
      lines[lines.length - 1] += word;
    }
  }

  Object.assign(sheet, { width, height: height + (lines.length && em * (1.5 * lines.length + 0.8)) });
  Object.assign(pen, { fillStyle: "white" }).fillRect(0, 0, sheet.width, sheet.height);
  panels.reduce((left, panel) => (pen.drawImage(panel, left, 0), left + panel.width), 0);
  Object.assign(pen, { fillStyle: "#24292f", font, textAlign: "center" });
  lines.forEach((line, i) => pen.fillText(line, width / 2, height + 1.5 * em * (i + 1)));
  return new Promise((resolve) => sheet.toBlob((png) => resolve(/** @type {Blob} */ (png))));
};
