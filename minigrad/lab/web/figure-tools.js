// @ts-nocheck
// What every figure can do: fill the screen, keep its setting in the address, and be saved.
//
// A figure's view is its child that has `setting` (an object of numbers and strings, to get and to
// set) and `picture()` (a promise of a PNG). It sends "mg-change" when the reader moves it.
(() => {
  "use strict";

  const { element, download } = minigradDom;
  const viewOf = (figure) => [...figure.querySelectorAll("*")].find((part) => "picture" in part);
  const defaults = new WeakMap();

  function fromAddress(figure) {
    const view = viewOf(figure);
    if (!view || defaults.has(view)) return;
    defaults.set(view, { ...view.setting });
    const query = new URLSearchParams(location.search);
    const given = Object.entries(view.setting).flatMap(([name, value]) => {
      const text = query.get(`${figure.id}.${name}`);
      return text === null ? [] : [[name, typeof value === "number" ? Number(text) : text]];
    });
    if (given.length) view.setting = { ...view.setting, ...Object.fromEntries(given) };
  }

  // `address` with whatever the reader has changed in this figure.
  function withSetting(figure, address) {
    const view = viewOf(figure);
    for (const [name, value] of Object.entries(view?.setting ?? {})) {
      address.searchParams.delete(`${figure.id}.${name}`);
      if (value !== defaults.get(view)?.[name]) address.searchParams.set(`${figure.id}.${name}`, value);
    }
    return address;
  }

  // The most pixels to an inch at which the panels, wrapping as they like, still fit.
  function fit(figure) {
    let [low, high] = [30, 300];
    while (high - low > 2) {
      const middle = (low + high) / 2;
      figure.style.setProperty("--mg-inch", `${middle}px`);
      if (figure.scrollHeight > figure.clientHeight) high = middle;
      else low = middle;
    }
    figure.style.setProperty("--mg-inch", `${Math.max(low, 70)}px`);
  }

  function equip(figure) {
    const tools = element("div", { className: "mg-tools" });
    const status = element("span", { role: "status" });
    const name = figure.querySelector(".mg-number")?.hash.slice(1) ?? figure.id;
    const say = (text) => {
      status.textContent = text;
      setTimeout(() => (status.textContent = ""), 4000);
    };
    function button(text, act) {
      const made = element("button", { type: "button", textContent: text });
      made.addEventListener("click", act);
      return tools.appendChild(made);
    }
    tools.append(status);
    figure.querySelector("figcaption").prepend(tools);

    const isLarge = () => figure.classList.contains("mg-large");
    function enlarge(large) {
      if (large === isLarge()) return;
      figure.classList.toggle("mg-large", large);
      screenButton.textContent = large ? "Close" : "Full screen";
      // An iPhone has no full screen to give, and there the figure covers the page instead.
      if (large) figure.requestFullscreen?.().catch(() => {});
      else if (document.fullscreenElement) document.exitFullscreen();
      if (large) fit(figure);
      else figure.scrollIntoView({ block: "center", behavior: "instant" });
    }
    const screenButton = button("Full screen", () => enlarge(!isLarge()));
    figure.addEventListener("fullscreenchange", () => document.fullscreenElement || enlarge(false));
    addEventListener("keydown", (event) => event.key === "Escape" && enlarge(false));
    addEventListener("resize", () => isLarge() && fit(figure));

    button("Copy link", async () => {
      const address = withSetting(figure, new URL(`${location.pathname}#${name}`, location.href));
      history.replaceState(null, "", address);
      try {
        await navigator.clipboard.writeText(address.href);
        say("Copied.");
      } catch {
        say("The link is in the address bar.");
      }
    });

    button("Save picture", async () => {
      try {
        download(`${name}.png`, await viewOf(figure).picture());
      } catch {
        const fromFile = location.protocol === "file:";
        say(fromFile ? "From a file, save each panel with a right click." : "The picture is not there yet.");
      }
    });

    let pending; // Safari refuses an address that changes too often
    figure.addEventListener("mg-change", () => {
      clearTimeout(pending);
      pending = setTimeout(() => history.replaceState(null, "", withSetting(figure, new URL(location))), 200);
    });
    figure.addEventListener("mg-ready", () => fromAddress(figure));
    fromAddress(figure);
  }

  document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".mg-figure").forEach(equip));
})();
