// @ts-nocheck
// Moves the book's figures with no kernel: every setting was drawn at build time, so a move only
// swaps pictures. The markup comes from book/_ext/bookkit/figures.py.
(() => {
  "use strict";

  const { element } = minigradDom;
  const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
  const CALM_INTERVAL = 1000; // milliseconds a frame, for a reader who asked for less motion

  function animate(figure, data) {
    const rows = [...figure.querySelectorAll(".mg-control")];
    const images = [...figure.querySelectorAll(".mg-panels img")];
    const readout = figure.querySelector(".mg-readout [aria-live]");
    const setting = data.controls.map((control) => control.start);
    const fetched = new Map(); // holding the images keeps them in the browser's memory

    // The frames are listed with the last control moving fastest.
    const frameAt = (positions) =>
      positions.reduce((frame, p, i) => frame * data.controls[i].texts.length + p, 0);
    const address = (file) => data.folder + data.files[file];

    // Fetch what moving any one control by up to `reach` places would show, nearest first.
    function prefetch(reach) {
      for (let distance = 1; distance <= reach; distance++) {
        setting.forEach((position, i) => {
          for (const near of [position + distance, position - distance]) {
            if (near < 0 || near >= data.controls[i].texts.length) continue;
            const other = setting.map((p, j) => (j === i ? near : p));
            for (const file of data.frames[frameAt(other)]) {
              if (fetched.has(file)) continue;
              fetched.set(file, Object.assign(new Image(), { src: address(file) }));
            }
          }
        });
      }
    }

    // The readout changes at once, so say when the picture has not kept up with it.
    let waited;
    async function awaitPictures() {
      const notice = figure.querySelector(".mg-late");
      const say = (text) => figure.classList.toggle("mg-behind", (notice.textContent = text) !== "");
      const mine = (waited = setTimeout(() => waited === mine && say("Loading this setting…"), 300));
      const failed = await Promise.all(images.map((image) => image.decode())).then(() => false, () => true);
      clearTimeout(mine);
      if (waited === mine) say(failed ? "This picture did not load. Check your connection, and move a control." : "");
    }

    let prefetching;
    function move(i, position) {
      setting[i] = position;
      const frame = frameAt(setting);
      data.frames[frame].forEach((file, panel) => {
        images[panel].loading = "eager";
        images[panel].src = address(file);
      });
      if (readout) readout.textContent = data.readouts[frame];
      awaitPictures();
      figure.dispatchEvent(new Event("mg-change"));

      const slider = rows[i].querySelector("[type=range]");
      if (slider) {
        const text = data.controls[i].texts[position];
        slider.value = position;
        slider.setAttribute("aria-valuetext", text);
        rows[i].querySelector(".mg-value span").textContent = text;
      } else rows[i].querySelectorAll("input")[position].checked = true;
      // After the picture itself has been asked for, so that it does not wait in the queue.
      clearTimeout(prefetching);
      prefetching = setTimeout(prefetch, 30, 30);
    }

    function playWith(button, i) {
      const { texts, interval } = data.controls[i];
      const last = texts.length - 1;
      let timer = null;

      function setPlaying(playing) {
        clearInterval(timer);
        const pace = reducedMotion.matches ? Math.max(interval, CALM_INTERVAL) : interval;
        timer = playing ? setInterval(advance, pace) : null;
        button.setAttribute("aria-pressed", playing);
        readout?.setAttribute("aria-live", playing ? "off" : "polite"); // no chatter in a film
      }

      function advance() {
        if (!images.every((image) => image.complete)) return; // a slow line skips no frames
        if (setting[i] + 1 >= last) setPlaying(false);
        move(i, Math.min(setting[i] + 1, last));
      }

      button.addEventListener("click", () => {
        if (timer !== null) return setPlaying(false);
        setPlaying(true);
        if (setting[i] === last) move(i, 0);
        else advance();
      });
      rows[i].addEventListener("input", () => setPlaying(false));
    }

    Object.defineProperty(figure.querySelector(".mg-panels"), "setting", {
      get: () => Object.fromEntries(data.controls.map(({ name, texts }, i) => [name, texts[setting[i]]])),
      set(wanted) {
        data.controls.forEach(({ name, texts }, i) => {
          if (texts.includes(wanted[name])) move(i, texts.indexOf(wanted[name]));
        });
      },
    });

    rows.forEach((row, i) => {
      row.addEventListener("input", (event) => move(i, Number(event.target.value)));
      const button = row.querySelector(".mg-play");
      if (button) playWith(button, i);
    });
    // A hand on the controls is about to move one, so have the nearest frames ready.
    for (const approach of ["pointerenter", "focusin"]) {
      figure.querySelector(".mg-controls").addEventListener(approach, () => prefetch(1));
    }
  }

  // The panels side by side, on white, at the size that they were drawn.
  async function sideBySide(images) {
    await Promise.all(images.map((image) => Object.assign(image, { loading: "eager" }).decode()));
    const canvas = element("canvas");
    canvas.width = images.reduce((sum, image) => sum + image.naturalWidth, 0);
    canvas.height = Math.max(...images.map((image) => image.naturalHeight));
    const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "white" });
    pen.fillRect(0, 0, canvas.width, canvas.height);
    images.reduce((left, image) => (pen.drawImage(image, left, 0), left + image.naturalWidth), 0);
    return new Promise((resolve) => canvas.toBlob(resolve));
  }

  // figure-tools.js says what `setting` and `picture` are for.
  function start(figure) {
    const [panels, script] = [".mg-panels", ":scope > script"].map((part) => figure.querySelector(part));
    if (panels) Object.assign(panels, { setting: {}, picture: () => sideBySide([...panels.children]) });
    if (panels && script) animate(figure, JSON.parse(script.textContent));
    figure.dispatchEvent(new Event("mg-ready"));
  }

  // A page that was written before its notebook ran shows stills, until the build has news.
  async function awaitDrawing(stills) {
    const news = await fetch(stills[0].dataset.news, { cache: "no-store" })
      .then((response) => response.json())
      .catch(() => ({ state: "stopped" }));
    const notice = {
      waiting: "This figure is being drawn, and will come alive by itself.",
      failed: "This figure could not be drawn: the terminal says why. This is a stored picture.",
      stopped: "This figure is still to be drawn. Run “python run.py” to go on.",
      drawn: "This figure has changed. Reload the page in a minute.",
    }[news.state];
    stills.forEach((still, i) => {
      const [figure, status] = [still.parentElement, still.firstElementChild];
      if (news.figures?.length === stills.length) {
        still.outerHTML = news.figures[i];
        start(figure);
      } else if (status.textContent !== notice) status.textContent = notice;
    });
    if (news.state !== "drawn") setTimeout(awaitDrawing, 1500, stills);
  }

  document.querySelectorAll(".mg-figure").forEach(start);
  const stills = document.querySelectorAll(".mg-waiting");
  if (stills.length) awaitDrawing(stills);
})();
