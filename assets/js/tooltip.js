// A cell's numbers, beside the pointer and within the screen.

import {element} from "./dom.js"

const MARGIN_PX = 4

// After the point if there is room, or else before it, or else as near as it can be.
function along(point, size, room, gap) {
  const at = point + gap + size + MARGIN_PX <= room ? point + gap : point - gap - size
  return Math.max(Math.min(at, room - size - MARGIN_PX), MARGIN_PX)
}

export class Tooltip {
  constructor() {
    this.root = Object.assign(element("div", "tooltip"), {role: "tooltip", hidden: true})
  }

  moveTo(point) {
    this.point = point
    if (!point) this.root.hidden = true
    if (this.root.hidden) return
    const {clientWidth, clientHeight} = document.documentElement, gap = point.pointerType == "touch" ? 28 : 14
    const x = along(point.clientX, this.root.offsetWidth, clientWidth, gap)
    this.root.style.translate = `${x}px ${along(point.clientY, this.root.offsetHeight, clientHeight, gap)}px`
  }

  show(cell) {
    this.root.hidden = !cell || !this.point
    if (this.root.hidden) return
    const rows = cell.rows.map((row) => element("tr", "", ...row.map((text) => element("td", "", text))))
    this.root.replaceChildren(...cell.lines.map((line) => element("div", "", line)), element("table", "", ...rows))
    this.moveTo(this.point)
  }
}
