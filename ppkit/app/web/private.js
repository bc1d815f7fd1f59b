// Shows what the kernel sends. Each new view asks for it, since the widget's state holds nothing.
function render({ model, el }) {
  el.classList.add("jp-RenderedHTMLCommon", "tex2jax_ignore", "mathjax_ignore");
  el.style.overflowX = "auto";
  const asked = new Set();
  let shown;

  function passTheme() {
    const scheme = { true: "light", false: "dark" }[document.body.dataset.jpThemeLight];
    if (scheme) el.querySelector("iframe")?.contentWindow?.postMessage({ scheme }, "*");
  }

  function save(name, bytes) {
    const href = URL.createObjectURL(new Blob([bytes]));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }

  function receive({ file }, [bytes]) {
    if (file) {
      if (asked.delete(file)) save(file, bytes);
      return;
    }
    const markup = new TextDecoder().decode(bytes);
    if (markup !== shown) el.innerHTML = markup;
    shown = markup;
  }

  el.onclick = ({ target }) => {
    if (!target.matches("button[name]")) return;
    asked.add(target.name);
    model.send({ file: target.name });
  };
  el.addEventListener("load", passTheme, true);
  const themes = new MutationObserver(passTheme);
  themes.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  model.on("msg:custom", receive);
  model.send({});
  return () => {
    themes.disconnect();
    model.off("msg:custom", receive);
  };
}

export default { render };
