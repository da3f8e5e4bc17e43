// Puts <mg-live> in a notebook. widget.py joins the scripts that it needs to this one.
export default {
  /** @param {{ model: any, el: HTMLElement }} anywidget */
  render({ model, el }) {
    const { element } = minigradDom;
    /** @type {any} */
    const figure = document.createElement("mg-live");
    figure.description = model.get("description");
    /** @type {(request: { view: string }, listen: () => void) => Promise<unknown>} */
    const ask = (request, listen) =>
      new Promise((resolve) => {
        const status = "Waiting for the kernel. If it has restarted, run this cell again.";
        const late = setTimeout(listen, 2000, { status });
        /** @param {{ view: string }} reply */
        function hear(reply) {
          if (reply.view !== request.view) return;
          clearTimeout(late);
          model.off("msg:custom", hear);
          resolve(reply);
        }
        model.on("msg:custom", hear);
        model.send(request);
      });
    figure.ask = ask;

    const reset = () => (figure.setting = { ...minigradControls.defaults(controls), turn, tilt });
    const { controls, scene } = figure.description;
    const { turn, tilt } = scene.panels.find((/** @type {any} */ panel) => panel.z) ?? {};
    const box = element("div", { className: "mg-in-notebook" }, figure, element("button", { onclick: reset }, "Reset"));
    // The notebook would take an arrow or a digit as a command of its own.
    box.onkeydown = (event) => {
      const isForTheNotebook = event.ctrlKey || event.metaKey || (event.shiftKey && event.key === "Enter");
      if (!isForTheNotebook) event.stopPropagation();
    };
    el.append(box);
  },
};
