// A table whose rows can be chosen. Its first row is the heading.

import {element} from "./dom.js"

export function render({model}) {
  const table = element("table", "")
  function show() {
    const [heads = [], ...rows] = model.rows
    const lines = rows.map(([name, ...cells], index) => {
      const line = element("tr", "", element("td", "", element("button", "", name)), ...cells.map((text) => element("td", "", text)))
      line.onclick = () => { model.chosen = [model.chosen[0] + 1, index] }
      return line
    })
    table.replaceChildren(element("tr", "", ...heads.map((text) => element("th", "", text))), ...lines)
  }
  model.on("rows", show)
  show()
  return table
}
