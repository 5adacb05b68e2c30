// Hovering, selecting and painting on the board, by pointer or by keyboard.
// `cellAt` gives the cell at a point, or null. `beside` gives the centre of a cell's neighbour.

import {element} from "./dom.js"

const ARROW_MOVES = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}

export class Pointer {
  constructor(board, channel, cellAt, beside, repaint) {
    Object.assign(this, {channel, cellAt, beside, repaint, cursor: null, stroke: null, strokes: 0})
    this.tooltip = Object.assign(element("div", "tooltip"), {role: "tooltip", hidden: true})
    board.addEventListener("pointerdown", (event) => this.press(event, board), {capture: true})
    board.addEventListener("pointermove", (event) => this.move(event))
    board.addEventListener("pointerup", (event) => this.release(event), {capture: true})
    board.addEventListener("pointerleave", (event) => { if (event.pointerType == "mouse") this.hover(null) })
    board.addEventListener("keydown", (event) => this.type(event), {capture: true})
    board.addEventListener("focusout", () => { if (this.cursor != null) this.point(null) })
  }

  // The cells to outline.
  marked(selected) {
    return this.stroke ?? [selected, this.cursor].filter((cell) => cell != null && cell >= 0)
  }

  type(event) {
    if (event.key in ARROW_MOVES) this.point(this.beside(this.cursor, ...ARROW_MOVES[event.key]))
    else if (event.key != "Enter" || this.cursor == null) return
    else if (this.channel.brush) this.paint([this.cursor])
    else this.select(this.cursor)
    event.preventDefault()
    event.stopPropagation()
  }

  point(at) {
    this.cursor = at && (this.cellAt(at)?.cell ?? null)
    this.hover(at)
    this.repaint()
  }

  paint(cells) {
    this.channel.stroke = JSON.stringify([++this.strokes, [...cells]])
    this.repaint()
  }

  select(cell) {
    this.channel.selected = this.channel.selected == cell ? -1 : cell
  }

  press(event, board) {
    this.pressed = this.last = event
    this.cursor = null
    this.hover(event)
    if (!this.channel.brush || !this.cellAt(event) || event.button) return
    event.stopPropagation() // or Bokeh would pan
    board.setPointerCapture(event.pointerId)
    this.stroke = new Set()
    this.move(event)
  }

  move(event) {
    this.hover(event)
    if (!this.stroke) return
    // A quick drag skips cells, so the way from the last event is filled in.
    const {clientX: x, clientY: y} = this.last, [dx, dy] = [event.clientX - x, event.clientY - y]
    const count = Math.ceil(Math.hypot(dx, dy) / 2) || 1
    for (let index = 0; index <= count; index++) {
      const place = this.cellAt({clientX: x + dx * index / count, clientY: y + dy * index / count})
      if (place) this.stroke.add(place.cell)
    }
    this.last = event
    this.repaint()
  }

  release(event) {
    const {pressed, stroke} = this, place = this.cellAt(event)
    this.stroke = this.pressed = null
    if (stroke) {
      this.paint(stroke)
    } else if (place && pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < 5) {
      this.select(place.cell)
    }
  }

  hover(event) {
    const place = event && !this.channel.brush ? this.cellAt(event) : null
    if (place) {
      const shift = (position, room) => (position > room - 240 ? "calc(-100% - 14px)" : "14px")
      const translate = `${shift(event.clientX, innerWidth)} ${shift(event.clientY, innerHeight)}`
      Object.assign(this.tooltip.style, {left: `${event.clientX}px`, top: `${event.clientY}px`, translate})
    } else {
      this.tooltip.hidden = true
    }
    this.channel.hovered = place?.number ?? -1
  }

  describe(cell) {
    this.tooltip.hidden = !cell || this.channel.hovered < 0
    if (this.tooltip.hidden) return
    const rows = cell.rows.map((row) => element("tr", "", ...row.map((text) => element("td", "", text))))
    this.tooltip.replaceChildren(...cell.lines.map((line) => element("div", "", line)), element("table", "", ...rows))
  }
}
