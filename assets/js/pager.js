// The controls of a list of states: its order, and the page that is in view.

import {element, setText} from "./dom.js"

const TURNS = {"First page": ["«", -Infinity], "Previous page": ["‹", -1], "Next page": ["›", 1], "Last page": ["»", Infinity]}
const KEYS = {Home: -Infinity, PageUp: -1, PageDown: 1, End: Infinity}

export class Pager {
  constructor(board, channel) {
    Object.assign(this, {board, channel, order: "state", descending: false, first: 0, rows: 0})
    const button = (label, text, onclick) => Object.assign(element("button", "", text), {ariaLabel: label, title: label, onclick})
    const turns = Object.entries(TURNS).map(([label, [text, pages]]) => button(label, text, () => this.turn(pages)))
    this.menu = Object.assign(element("select", ""), {ariaLabel: "Sort by", onchange: () => this.sort(this.menu.value, false)})
    this.reverse = button("Reverse the order", "⇅", () => this.sort(this.order, !this.descending))
    this.place = element("span", "place")
    this.root = element("div", "pager", "Sort by", this.menu, this.reverse, ...turns.slice(0, 2), this.place, ...turns.slice(2))
    this.root.hidden = true
    board.marks.addEventListener("click", (event) => {
      const name = board.headingAt(event)
      if (name) this.sort(name, name == this.order && !this.descending)
    })
    board.marks.addEventListener("keydown", (event) => {
      if (this.root.hidden || !(event.key in KEYS)) return
      event.preventDefault()
      this.turn(KEYS[event.key])
    })
  }

  setScene({orders = []}, reshaped) {
    this.root.hidden = !orders.length
    this.menu.replaceChildren(...orders.map(([name, heading]) => new Option(heading, name)))
    if (reshaped) this.first = 0
    if (!orders.some(([name]) => name == this.order)) Object.assign(this, {order: "state", descending: false})
    this.menu.value = this.order
  }

  sort(order, descending) {
    Object.assign(this, {order, descending, first: 0})
    this.menu.value = order
    this.ask()
  }

  turn(pages) {
    const last = Math.floor((this.board.scene.states - 1) / this.rows) * this.rows
    this.first = Math.min(Math.max(this.first + pages * this.rows, 0), last)
    this.ask()
  }

  ask() {
    this.channel.list_page = JSON.stringify([this.order, this.descending, this.first, this.rows])
  }

  // After the board has been painted, which tells how many rows fit.
  show() {
    if (this.root.hidden) return
    const {scene, pens} = this.board, shading = this.board.shadingOf(0), count = (number) => number.toLocaleString("en")
    this.rows = Math.min(pens[0].rows, scene.mostRows)
    this.turn(0)
    const first = shading?.page[2]
    setText(this.place, shading ? `${count(first + 1)}–${count(first + shading.states.length)} of ${count(scene.states)}` : "")
  }
}
