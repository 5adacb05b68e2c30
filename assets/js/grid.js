// The grid's component: it joins the board and the controls around it to the server's channel.

import {Address} from "./address.js"
import {Board} from "./board.js"
import {element, setText} from "./dom.js"
import {ERRANDS} from "./errands.js"
import {legendEntries} from "./legend.js"
import {Pager} from "./pager.js"
import {Pointer} from "./pointer.js"
import {forwardKeys} from "./shortcuts.js"
import {StatusLine} from "./status_line.js"
import {Timeline} from "./timeline.js"
import {Toolbar} from "./toolbar.js"
import {followZoomGestures} from "./zooming.js"

const TOUCH = matchMedia("(pointer: coarse)")

class GridView {
  constructor(channel) {
    Object.assign(this, {channel, waiting: [], picture: {}})
    this.board = new Board()
    this.status = new StatusLine()
    this.notes = element("div", "notes")
    this.caption = element("div", "caption")
    this.hint = element("span", "hint")
    this.legend = element("div", "legend")
    this.toolbar = new Toolbar(channel)
    this.room = element("div", "room", this.board.root)
    this.address = new Address(channel)
    this.timeline = new Timeline(channel)
    this.pointer = new Pointer(this.board, channel, () => this.requestPaint())
    this.pager = new Pager(this.board, channel)
    const parts = [this.toolbar.root, this.status.root, this.notes, this.room, this.pager.root, this.caption, this.timeline.root, this.legend]
    this.column = element("div", "column", ...parts)
    this.root = element("div", "view", this.column, this.pointer.tooltip.root)
    followZoomGestures(this.board, () => !channel.brush, () => this.requestPaint())
    this.setScene()
    this.setLayer()
    this.setMode()
    this.listen()
  }

  listen() {
    const {channel} = this
    const watch = (names, react) => {
      for (const name of names) channel.properties[name].change.connect(() => { react?.(); this.requestPaint() })
    }
    watch(["picture"], () => this.receive())
    watch(["scene"], () => this.setScene())
    watch(["scale", "shading"], () => { this.layerIsNew = true })
    watch(["dark"], () => { this.styled = false })
    watch(["brush", "driving"], () => this.setMode())
    watch(["address"])
    watch(["errand"], () => {
      const [, name, ...values] = JSON.parse(channel.errand)
      ERRANDS[name](this, ...values)
    })
    new ResizeObserver(() => this.requestPaint()).observe(this.room)
    addEventListener("resize", () => {
      this.styled = false
      this.requestPaint()
    })
  }

  setScene() {
    const scene = JSON.parse(this.channel.scene), reshaped = scene && this.board.setScene(scene)
    if (scene) this.pager.setScene(scene, reshaped)
    if (reshaped) {
      this.channel.selected = -1
      this.picture = {}
    }
    this.waiting = []
    this.styled = false
    this.receive()
  }

  setLayer() {
    this.board.setLayer(JSON.parse(this.channel.scale), JSON.parse(this.channel.shading))
    this.layerIsNew = false
  }

  setMode() {
    this.board.root.classList.toggle("painting", this.channel.brush)
    this.board.root.classList.toggle("driving", this.channel.driving)
  }

  // Pictures are painted in turn. Skipping to the newest would let Nagle's algorithm bunch them.
  receive() {
    const picture = JSON.parse(this.channel.picture)
    if (picture.state != "Playing" || document.hidden) this.waiting = []
    this.waiting.push(picture)
  }

  // The answer lets the server send another.
  requestPaint() {
    this.request ||= requestAnimationFrame(() => {
      this.request = 0
      if (!this.root.isConnected) return
      const picture = this.picture = this.waiting.shift() ?? this.picture
      if (this.root.offsetWidth) this.paint(picture)
      this.address.follow(picture)
      if (picture.sequence) this.channel.painted = picture.sequence
      if (this.waiting.length) this.requestPaint()
    })
  }

  paint(picture) {
    const {board, room} = this
    if (!this.styled) this.restyle()
    this.toolbar.show(picture)
    setText(this.notes, picture.notes?.join(" ") ?? "")
    setText(this.caption, picture.caption ?? "")
    if (this.width != this.root.offsetWidth) this.status.forget()
    this.width = this.root.offsetWidth
    this.status.show(picture.status)
    if (board.scene) {
      const {clientWidth: width, clientHeight: height} = room
      if (width != board.room.width || height != board.room.height) board.fit({width, height})
      if (this.layerIsNew) this.setLayer()
      board.paint(picture.lanes, this.pointer.marked(picture.selected))
      this.channel.arrows_fit = board.anyArrowFits
      this.pager.show()
      setText(this.hint, this.advice(picture))
    }
    this.timeline.show(picture.timeline, picture.heard)
    this.pointer.describe(picture.cell)
  }

  restyle() {
    const {board, room} = this
    this.root.classList.toggle("dark", this.channel.dark)
    board.fit({width: room.clientWidth, height: room.clientHeight})
    this.legend.replaceChildren(...legendEntries(board.scene ?? {}, board.colours, board.emphasis), this.hint)
    this.status.forget()
    this.styled = true
  }

  advice(picture) {
    if (TOUCH.matches && this.channel.driving && this.board.painter.numbered) return "Swipe on the grid to drive"
    if (this.board.viewport.most == 1 && !this.board.painter.numbered) return TOUCH.matches ? "A tap reads the numbers" : "Hover to read the numbers"
    const verb = TOUCH.matches ? "Pinch" : "Scroll", lacking = this.board.lacks(picture.arrowsOn)
    if (lacking) return `${verb} to zoom in for ${lacking}`
    return TOUCH.matches ? "Pinch zooms, a tap reads a cell" : "Scroll zooms, double-click resets"
  }
}

export function render({model, view}) {
  const [channel] = view.model.tags, grid = new GridView(channel)
  model.on("after_layout", () => grid.requestPaint())
  model.on("remove", forwardKeys(channel))
  return grid.root
}
