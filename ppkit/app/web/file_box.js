// One file's controls. All that they show comes in messages, since a column's name may be a text.
const PIECE = 2 ** 21; // Jupyter drops the connection on a message over 10 MB
const CONTROLS = `
  <button type="button" class="jupyter-button widget-button"></button>
  <label>or a path <input name="path" size="24"></label>
  <label>encoding <input name="encoding" size="8" placeholder="UTF-8"></label>
  <label>header <select name="header">
    <option value="">(find it)</option>
    <option value="yes">the first row</option>
    <option value="no">none</option>
  </select></label>
  <div>
    <label>text <select name="text" multiple size="3"></select></label>
    <span>
      <label>label <select name="label"></select></label>
      <label>label separator <input name="label_separator" size="2"></label>
    </span>
    <p role="status" class="tex2jax_ignore mathjax_ignore"></p>
  </div>`;

function render({ model, el }) {
  const form = Object.assign(document.createElement("form"), { innerHTML: CONTROLS });
  const picker = Object.assign(document.createElement("input"), { type: "file" });
  const [button, status] = form.querySelectorAll("button, p");
  const { text, label } = form.elements;
  let file, offered, entered;

  async function upload(offset) {
    const piece = await file.slice(offset, offset + PIECE).arrayBuffer();
    model.send({ name: file.name, size: file.size, offset }, undefined, [piece]);
  }

  function receive({ offset, columns, choices, message, failed }) {
    if (offset && file) upload(offset);
    if (JSON.stringify(columns) !== offered) {
      const options = () => columns.map((name) => new Option(name, name));
      text.replaceChildren(...options());
      label.replaceChildren(new Option("(find it)", ""), ...options());
      offered = JSON.stringify(columns);
    }
    for (const option of text.options) option.selected = choices.text.includes(option.value);
    for (const name of ["path", "encoding", "header", "label", "label_separator"]) {
      const control = form.elements[name];
      if (!control.matches("input:focus")) control.value = choices[name];
    }
    status.textContent = message;
    status.classList.toggle("failed", failed);
  }

  function tell(control) {
    const chosen = [...text.selectedOptions].map((option) => option.value);
    model.send({ choose: { [control.name]: control === text ? chosen : control.value } });
  }

  form.onchange = ({ target }) => {
    if (target !== entered?.target || target.value !== entered.value) tell(target);
    entered = undefined;
  };
  form.onkeydown = ({ key, target, isComposing }) => { // in JupyterLab, Enter fires no change
    if (key !== "Enter" || isComposing || !target.matches("input")) return;
    entered = { target, value: target.value };
    tell(target);
  };
  picker.onchange = () => {
    [file] = picker.files;
    if (file) upload(0).then(() => (picker.value = ""));
  };
  button.onclick = () => picker.click();
  button.textContent = model.get("description");
  label.closest("span").style.display = model.get("labelled") ? "" : "none";
  form.className = "ppkit-file";
  el.append(form);
  model.on("msg:custom", receive);
  model.send({});
  return () => model.off("msg:custom", receive);
}

export default { render };
