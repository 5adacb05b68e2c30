// The legend below the return plot. As text in the page it can wrap, and costs Bokeh no layout.

import {element} from "./dom.js"

function sample(colour, dash, text) {
  const line = element("i", "")
  line.style.borderTop = `var(--key-line, 2px) ${dash} ${colour}`
  return element("span", "", line, text)
}

function entry([colour, dash, text, details]) {
  const head = dash ? sample(colour, dash, text) : element("b", "", text)
  const samples = details.map(([kind, words]) => sample(colour, kind, words))
  return element("div", "entry", head, element("div", "details", ...samples))
}

export function render({model, view}) {
  const keys = view.model.document.get_model_by_id(model.keys_id), list = element("div", "keys")
  const clear = element("button", "", "Clear earlier runs")
  clear.onclick = () => { keys.cleared += 1 }

  function show() {
    list.replaceChildren(...JSON.parse(keys.entries).map(entry))
    list.scrollTop = list.scrollHeight
    clear.hidden = !keys.clearable
  }
  const signals = ["entries", "clearable"].map((name) => keys.properties[name].change)
  for (const signal of signals) signal.connect(show)
  model.on("remove", () => signals.forEach((signal) => signal.disconnect(show)))
  show()
  return element("div", "keyed", list, clear)
}
