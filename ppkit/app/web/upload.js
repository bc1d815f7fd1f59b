// A file goes to the kernel in pieces, since Jupyter drops the connection on a message over 10 MB.
const PIECE = 2 ** 21;

function render({ model, el }) {
  const input = Object.assign(document.createElement("input"), { type: "file" });
  const button = Object.assign(document.createElement("button"), {
    className: "jupyter-button widget-button",
    textContent: model.get("description"),
    style: "width: auto",
    onclick: () => input.click(),
  });
  let file;
  async function send(offset) {
    const piece = await file.slice(offset, offset + PIECE).arrayBuffer();
    model.send({ name: file.name, size: file.size, offset }, undefined, [piece]);
  }
  input.onchange = () => {
    [file] = input.files;
    if (file) send(0).then(() => (input.value = ""));
  };
  model.on("msg:custom", ({ offset }) => file && send(offset));
  el.append(button);
}

export default { render };
