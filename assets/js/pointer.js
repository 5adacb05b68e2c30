// Reading, selecting, painting and driving on a board, by mouse, finger or keyboard.

import {sendKey} from "./shortcuts.js"
import {Tooltip} from "./tooltip.js"

const ARROW_MOVES = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}
const CLICK_PX = 5, TAP_PX = 12, SWIPE_PX = 24

export class Pointer {
  constructor(board, channel, repaint) {
    Object.assign(this, {board, channel, repaint, cursor: null, stroke: null, strokes: 0})
    this.tooltip = new Tooltip()
    const on = (name, react) => board.marks.addEventListener(name, react)
    on("pointerdown", (event) => this.press(event))
    on("pointermove", (event) => this.move(event))
    on("pointerup", (event) => this.release(event))
    on("pointercancel", () => this.abandon())
    on("pointerleave", (event) => { if (event.pointerType != "touch") this.hover(null) })
    on("keydown", (event) => this.type(event))
    on("focusout", () => { if (this.cursor != null) this.point(null) })
    // A finger never leaves, so what it has read stays until the next touch.
    addEventListener("pointerdown", (event) => { if (event.pointerType == "touch") this.hover(null) }, {capture: true})
  }

  // The cells to outline.
  marked(selected) {
    return this.stroke ?? [selected, this.cursor].filter((cell) => cell != null && cell >= 0)
  }

  type(event) {
    if (event.key in ARROW_MOVES) this.point(this.board.beside(this.cursor, ...ARROW_MOVES[event.key]))
    else if (event.key != "Enter" || this.cursor == null) return
    else if (this.channel.brush) this.paint([this.cursor])
    else this.select(this.cursor)
    event.preventDefault()
    event.stopPropagation()
  }

  point(at) {
    this.cursor = at && (this.board.cellAt(at)?.cell ?? null)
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

  press(event) {
    if (!event.isPrimary) return this.abandon() // a second finger makes it a pinch
    if (event.button) return
    this.pressed = this.last = event
    this.cursor = null
    if (this.channel.brush && this.board.cellAt(event)) {
      this.board.marks.setPointerCapture(event.pointerId)
      this.stroke = new Set()
    }
    this.move(event)
  }

  abandon() {
    this.stroke = this.pressed = null
    this.repaint()
  }

  move(event) {
    if (event.pointerType != "touch") this.hover(event)
    if (!this.stroke) return
    // A quick drag skips cells, so the way from the last event is filled in.
    const {clientX: x, clientY: y} = this.last, [dx, dy] = [event.clientX - x, event.clientY - y]
    const count = Math.ceil(Math.hypot(dx, dy) / 2) || 1
    for (let index = 0; index <= count; index++) {
      const place = this.board.cellAt({clientX: x + dx * index / count, clientY: y + dy * index / count})
      if (place) this.stroke.add(place.cell)
    }
    this.last = event
    this.repaint()
  }

  release(event) {
    const {pressed, stroke} = this, place = this.board.cellAt(event), finger = event.pointerType == "touch"
    this.stroke = this.pressed = null
    if (stroke) return this.paint(stroke)
    if (!pressed) return
    const dx = event.clientX - pressed.clientX, dy = event.clientY - pressed.clientY, moved = Math.hypot(dx, dy)
    if (place && moved < (finger ? TAP_PX : CLICK_PX)) {
      this.hover(event)
      this.select(place.cell)
    } else if (finger && this.channel.driving && moved >= SWIPE_PX) {
      const [sideways, upright] = [dx < 0 ? "ArrowLeft" : "ArrowRight", dy < 0 ? "ArrowUp" : "ArrowDown"]
      sendKey(this.channel, Math.abs(dx) > Math.abs(dy) ? sideways : upright)
    }
  }

  hover(event) {
    const place = event && !this.channel.brush ? this.board.cellAt(event) : null
    this.tooltip.moveTo(place && event)
    this.channel.hovered = place?.number ?? -1
  }

  describe(cell) {
    this.tooltip.show(cell)
  }
}
