// @ts-nocheck
// <mg-live>: a figure that asks Python for a new scene at each move. See docs/live-figures.md.
(() => {
  "use strict";
  if (customElements.get("mg-live")) return;

  const { element } = minigradDom;
  const { Chart, ARROWS } = minigradChart;
  const { control, check, tidy, nudge } = minigradControls;
  const CAMERA = { turn: { low: -720, high: 720, whole: true }, tilt: { low: 5, high: 89, whole: true } };
  const FILM = 6000; // milliseconds that a whole run takes to play
  const REST = 80; // milliseconds without a move before a run starts, so that a drag never waits for one
  const calm = matchMedia("(prefers-reduced-motion: reduce)");

  customElements.define("mg-live", class extends HTMLElement {
    #view = Math.random().toString(36);
    #values = {}; // what the reader wants
    #drawn; // what the scene shows
    #camera = {};
    #rows = {};
    #until = Infinity; // the step to show, or the nearest that has been computed
    #playing = false;
    #busy = false;
    #wake; // cuts that rest short
    #parts;

    // A notebook's widget replaces this with a call to its kernel.
    ask(request, listen) {
      return minigradPython.ask("minigrad.lab.live.figure:answer_page", [this.description.name, request], listen);
    }

    connectedCallback() {
      if (this.#parts) return;
      this.description ??= JSON.parse(this.firstElementChild.textContent);
      const { controls, scene, moments, hint, alt, autoplay } = this.description;
      Object.assign(this, { scene, moments });
      const parts = (this.#parts = {
        controls: element("div", { className: "mg-live-controls" }),
        panels: element("div", { className: "mg-live-panels", role: "group", ariaLabel: alt }),
        readout: element("p", { className: "mg-live-readout", ariaLive: "polite" }),
        status: element("p", { className: "mg-live-status", role: "status" }, hint),
      });
      this.replaceChildren(...Object.values(parts));
      for (const [name, one] of Object.entries(controls)) {
        this.#values[name] = one.default;
        if (one.slider === false) continue;
        this.#rows[name] = control(one, (value) => this.#move({ [name]: value }));
        parts.controls.append(this.#rows[name].row);
      }
      this.#drawn = this.#values;
      if (scene.length) this.#addPlayer();
      this.charts = scene.panels.map((panel) => this.#addChart(panel));
      this.dataset.state = "ready";
      if (autoplay && !calm.matches) this.#playWhenSeen();
      this.#render();
    }

    // Whether the scene is that of the setting.
    get caughtUp() {
      return JSON.stringify(this.#values) === JSON.stringify(this.#drawn);
    }

    get setting() {
      const last = this.description.moments.at(-1)?.step; // a run that is playing counts as ended
      const step = this.#playing ? last : Math.min(this.#until, last);
      return { ...this.#values, ...this.#camera, ...(last && { step }) };
    }

    // What is not a setting, or not a usable value, is ignored.
    set setting(wanted) {
      const usable = (controls) => Object.fromEntries(Object.entries(controls)
        .map(([name, one]) => [name, check(one, wanted?.[name])])
        .filter(([, value]) => value !== undefined));
      if ("turn" in this.#camera) Object.assign(this.#camera, usable(CAMERA));
      const { step } = usable({ step: { low: 0, high: 1e9, whole: true } });
      this.#playing = false;
      this.#until = step ?? Infinity;
      this.#values = { ...this.#values, ...usable(this.description.controls) };
      this.#work(false);
    }

    async picture() {
      const [ratio, { clientWidth: wide, clientHeight: high }] = [3, this.charts[0].box];
      const sheet = element("canvas", { width: ratio * wide * this.charts.length, height: ratio * (high + 34) });
      const pen = sheet.getContext("2d");
      Object.assign(pen, { fillStyle: "white" }).fillRect(0, 0, sheet.width, sheet.height);
      this.charts.forEach((chart, i) => {
        chart.paint(ratio);
        pen.drawImage(chart.canvas, i * ratio * wide, 0);
        chart.paint();
      });
      const { FONT, INK } = minigradPaint;
      Object.assign(pen, { fillStyle: INK, font: `${13 * ratio}px ${FONT}`, textAlign: "center" });
      pen.fillText(this.#parts.readout.textContent, sheet.width / 2, ratio * (high + 21), sheet.width - 20);
      return new Promise((resolve) => sheet.toBlob(resolve));
    }

    #announce() {
      this.dispatchEvent(new Event("mg-change", { bubbles: true }));
    }

    #move(changes) {
      this.#values = { ...this.#values, ...changes };
      this.#work(true);
      this.#announce();
    }

    // One request is out at a time, and the next is for whatever the reader wants by then.
    async #work(play) {
      const unfinished = () => this.moments.length < this.scene.length;
      const { status } = this.#parts;
      this.#parts.play = play;
      this.#showControls();
      if (this.#busy) return this.#wake?.();
      if (this.caughtUp) return this.#render();
      this.#busy = true;
      this.dataset.state = "working";
      try {
        while (this.isConnected && (!this.caughtUp || unfinished())) {
          const [setting, { given, hint }] = [this.#values, this.description];
          const request = { view: this.#view, ...(!this.caughtUp && { setting, given }) };
          const reply = await this.ask(request, (news) => (status.textContent = news.status));
          if (reply.error) throw new Error(reply.error);
          if (status.textContent !== hint) status.textContent = hint;
          if (reply.scene) {
            [this.scene, this.moments, this.#drawn] = [reply.scene, [], setting];
            if (this.#parts.play && this.scene.length) this.#play(0);
          }
          this.moments.push(...reply.moments);
          if (reply.scene || (reply.moments.length && !this.#playing)) this.#render();
          if (reply.scene && this.caughtUp && unfinished()) {
            await new Promise((resolve) => setTimeout((this.#wake = resolve), REST));
          }
        }
        this.dataset.state = "ready";
      } catch (error) { // the controls go back to what the picture shows
        status.textContent = error.message;
        this.#values = this.#drawn;
        this.scene = { ...this.scene, length: this.moments.length };
        this.dataset.state = "failed";
        this.#render();
        this.#announce();
      }
      this.#busy = false;
    }

    #play(from) {
      let [position, before] = [from, performance.now()];
      const film = (this.#playing = {});
      this.#until = this.moments[from]?.step ?? 0;
      const frame = () => {
        if (this.#playing !== film) return;
        const now = performance.now();
        position += (Math.min(now - before, 250) * this.scene.length) / FILM;
        [position, before] = [Math.min(position, this.moments.length - 1), now];
        const step = this.moments[Math.floor(position)].step;
        const [ended, changed] = [position >= this.scene.length - 1, step !== this.#until];
        [this.#until, this.#playing] = ended ? [Infinity, false] : [step, film];
        if (ended || changed) this.#render();
        if (calm.matches) setTimeout(frame, 250);
        else requestAnimationFrame(frame);
      };
      requestAnimationFrame(frame);
    }

    #playWhenSeen() {
      const watcher = new IntersectionObserver(([entry]) => {
        if (!entry.isIntersecting) return;
        watcher.disconnect();
        if (!this.#busy && this.#until === Infinity) this.#play(0);
      }, { threshold: 0.3 });
      watcher.observe(this);
    }

    #addPlayer() {
      const button = element("button", { type: "button", className: "mg-live-play", ariaLabel: "Play" });
      const range = element("input", { type: "range", min: 0, ariaLabel: "training step" });
      const step = element("span", { className: "mg-live-step", ariaHidden: true });
      button.onclick = () => {
        if (this.#playing) this.#playing = false;
        else this.#play(range.valueAsNumber < this.scene.length - 1 ? range.valueAsNumber : 0);
        this.#render();
        this.#announce();
      };
      range.oninput = () => {
        this.#playing = false;
        this.#until = this.moments[range.valueAsNumber]?.step ?? Infinity;
        this.#render();
        this.#announce();
      };
      const name = element("span", {}, button, "step t");
      this.#parts.controls.prepend(element("div", { className: "mg-live-row" }, name, range, step));
      this.#parts.player = { button, range, step };
    }

    #addChart(panel) {
      const chart = new Chart(this.#parts.panels);
      if (panel.z) {
        this.#camera = { turn: panel.turn, tilt: panel.tilt };
        chart.onturn = (across, up) => {
          const { turn, tilt } = this.#camera;
          this.#camera = { turn: Math.round(turn + across + 360) % 360, tilt: check(CAMERA.tilt, tilt + up) };
          this.#render();
          this.#announce();
        };
      }
      if (panel.handle) this.#addHandle(chart, panel.handle);
      return chart;
    }

    // A handle's x and y are each the name of a setting, or a number at which it is held.
    #addHandle(chart, { x, y, label }) {
      const { controls } = this.description;
      const free = [x, y].flatMap((name, axis) => (typeof name === "string" ? [[name, axis]] : []));
      const ring = element("button", { type: "button", className: "mg-live-handle" });
      let height; // on a surface, where the pointer last found it
      const move = (to) => this.#move(Object.fromEntries(free.map(([name, axis]) => [name, to(name, axis)])));
      chart.box.append(ring);
      chart.onpick = (values) => {
        if (!values) return;
        height = values[2];
        move((name, axis) => tidy(controls[name], values[axis]));
      };
      chart.placeHandle = chart.onpaint = () => {
        if (!chart.frame) return;
        const { handle } = chart.panel;
        const at = [handle.x, handle.y].map((name) => this.#values[name] ?? name);
        const pixel = chart.frame.place(...at, this.caughtUp ? handle.z : (height ?? handle.z));
        const { clamp, number } = minigradPaint;
        const { left, right, top, bottom } = chart.frame;
        ring.style.cssText = `left: ${clamp(pixel[0], left, right)}px; top: ${clamp(pixel[1], top, bottom)}px`;
        const values = free.map(([name]) => number(this.#values[name], 4)).join(", ");
        ring.ariaLabel = `${label}, at ${values}. The arrow keys move it.`;
      };
      ring.onpointerdown = (event) => ring.setPointerCapture(event.pointerId);
      ring.onpointermove = (event) => {
        if (ring.hasPointerCapture(event.pointerId)) chart.onpick(chart.valuesAt(chart.pixelOf(event)));
      };
      ring.onkeydown = (event) => {
        const arrow = ARROWS[event.key];
        if (!arrow) return;
        event.preventDefault();
        const push = (axis) => (free.length > 1 ? arrow[axis] : arrow[0] + arrow[1]) * (event.shiftKey ? 10 : 2);
        move((name, axis) => nudge(controls[name], this.#values[name], push(axis)));
      };
    }

    #showControls() {
      for (const [name, row] of Object.entries(this.#rows)) row.show(this.#values[name]);
      for (const chart of this.charts) chart.placeHandle?.();
    }

    #render() {
      const { readout, player } = this.#parts;
      const shown = this.moments.filter((moment) => moment.step <= this.#until);
      this.scene.panels.forEach((panel, i) => {
        this.charts[i].draw({ ...panel, ...(panel.z && this.#camera) }, this.description.backdrop, shown);
      });
      readout.ariaLive = this.#playing ? "off" : "polite"; // no chatter in a film
      readout.textContent = (shown.at(-1) ?? this.scene).readout;
      if (!this.#playing) this.#showControls(); // a film must not overwrite a number being typed
      if (!player) return;
      player.button.ariaPressed = Boolean(this.#playing);
      Object.assign(player.range, { max: this.scene.length - 1, value: shown.length - 1 });
      player.step.textContent = player.range.ariaValueText = shown.at(-1).step;
    }
  });
})();
