// @ts-nocheck
// Puts <mg-live> in a notebook. widget.py joins the view's scripts to this one.
export default {
  render({ model, el }) {
    const figure = document.createElement("mg-live");
    figure.description = model.get("description");
    figure.dataset.lmSuppressShortcuts = true; // in JupyterLab, the arrow keys would change cell
    figure.ask = (request, listen) => new Promise((resolve) => {
      const late = setTimeout(listen, 2000, { status: "Waiting for the kernel. If it has restarted, run this cell again." });
      model.on("msg:custom", function hear(reply) {
        if (reply.view !== request.view) return;
        clearTimeout(late);
        model.off("msg:custom", hear);
        resolve(reply);
      });
      model.send(request);
    });
    el.append(figure);
  },
};
