// The legend below the return plot. As text in the page it can wrap, and costs Bokeh no layout.

function sample(colour, dash, text) {
  const line = element("i", "")
  line.style.borderTop = `2px ${dash} ${colour}`
  return element("span", "", line, text)
}

function entry([colour, dash, text, details]) {
  const head = dash ? sample(colour, dash, text) : element("b", "", text)
  return element("div", "entry", head, ...details.map(([kind, words]) => sample(colour, kind, words)))
}

export function render({model}) {
  const keys = model.plot.tags[0], list = element("div", "keys")
  const clear = element("button", "", "Clear earlier runs")
  clear.onclick = () => { keys.cleared += 1 }

  function show() {
    list.replaceChildren(...JSON.parse(keys.entries).map(entry))
    list.scrollTop = list.scrollHeight
    clear.hidden = !keys.clearable
  }
  for (const name of ["entries", "clearable"]) keys.properties[name].change.connect(show)
  show()
  return element("div", "keyed", element("div", "plot", model.get_child("plot")), list, clear)
}
