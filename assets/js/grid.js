// Lays two canvases over a Bokeh plot: the ground, which seldom changes, and the marks above it.

import {Address} from "./address.js"
import {clearedContext, decode, element, layOutOnResize, setText} from "./dom.js"
import {ERRANDS} from "./errands.js"
import {legendEntries} from "./legend.js"
import {drawMarks, drawOutlines} from "./marks.js"
import {FOUR_ARROWS_PX, ONE_ARROW_PX, print} from "./pen.js"
import {Pointer} from "./pointer.js"
import {drawGround} from "./scenery.js"
import {forwardKeys} from "./shortcuts.js"
import {Timeline} from "./timeline.js"

const EMPTY_SCENE = {width: 15, height: 10, cells: "", wind: [], labels: {}, jumps: [], fences: [], titles: [], legend: []}
const CLOSEST_CELLS = 6
const TITLE_PX = 22, GAP_PX = 10 // around each grid of a race
const COLOURS = ["ink", "halo", "path", "start", "end", "goal", "wall", "lines", "hole", "best", "greedy"]

class Board {
  constructor(plot, plotElement, buttons) {
    this.plot = plot
    ;[this.channel, this.shades] = plot.tags
    this.ground = element("canvas", "ground")
    this.canvas = element("canvas", "marks")
    this.status = element("div", "status", "Starting…")
    this.notes = element("div", "notes")
    this.caption = element("div", "caption")
    this.hint = element("span", "hint")
    this.legend = element("div", "legend")
    this.board = element("div", "board", plotElement, this.ground, this.canvas)
    this.toolbar = element("div", "toolbar", ...buttons)
    this.address = new Address(this.channel)
    this.timeline = new Timeline(this.channel)
    this.pointer = new Pointer(this.board, this.channel, this.cellAt.bind(this), this.beside.bind(this), () => this.requestPaint())
    this.waiting = []
    this.picture = {}
    const room = element("div", "room", this.board)
    this.root = element("div", "view", this.toolbar, this.status, this.notes, room, this.caption, this.timeline.root, this.legend, this.pointer.tooltip)

    Object.assign(this.status, {role: "status", ariaLive: "off"})
    Object.assign(this.canvas, {role: "img", ariaLabel: "The grid, with the agent's paths and action values"})
    this.setScene()
    this.listen()
  }

  listen() {
    const {plot, channel, board} = this
    const watch = (model, names, react) => {
      for (const name of names) model.properties[name].change.connect(() => { react?.(); this.requestPaint() })
    }
    watch(channel, ["picture"], () => this.receive())
    watch(channel, ["scene"], () => this.setScene())
    watch(channel, ["address"])
    watch(channel, ["errand"], () => {
      const [, name, ...values] = JSON.parse(channel.errand)
      ERRANDS[name](this, ...values)
    })
    const unsettle = () => { this.settled = false }
    watch(channel, ["dark"], () => { this.colours = null })
    watch(channel, ["shading"], unsettle)
    watch(this.shades, ["palette"], unsettle)
    watch(plot, ["inner_width", "inner_height"], unsettle)
    watch(plot.x_range, ["start", "end"], unsettle)
    watch(plot.y_range, ["start", "end"], unsettle)
    watch(channel, ["brush"], () => board.classList.toggle("painting", channel.brush))
    board.addEventListener("wheel", (event) => this.stopAtCloseUp(event), {capture: true, passive: false})
    board.addEventListener("dblclick", () => this.fit())
  }

  setScene() {
    const old = this.scene, scene = this.scene = JSON.parse(this.channel.scene) ?? EMPTY_SCENE
    scene.kinds = decode(scene.cells, Uint8Array)
    if (old?.width != scene.width || old?.height != scene.height || old?.titles.length != scene.titles.length) {
      this.channel.selected = -1
      this.fit()
      this.picture = {}
    }
    this.waiting = []
    this.colours = null
    this.receive()
  }

  fit() {
    const {width, height} = this.scene, right = width - 0.5, bottom = height - 0.5
    // A race's grids share the plot's frame, in whichever arrangement gives them larger cells.
    const count = this.scene.titles.length || 1, rows = (columns) => Math.ceil(count / columns)
    const cell = (columns) => Math.min(1.2 / (columns * width), 1 / (rows(columns) * height))
    const columns = [1, 2, 3, 4].slice(0, count).reduce((best, each) => (cell(each) > cell(best) ? each : best))
    this.arrangement = [columns, rows(columns)]
    const {plot} = this, racing = +(count > 1), set = (name, value) => this.board.style.setProperty(name, value)
    set("--columns", width * columns)
    set("--rows", height * rows(columns))
    set("--beside", `${plot.min_border_left + plot.min_border_right + GAP_PX * (columns - 1)}px`)
    set("--around", `${plot.min_border_top + plot.min_border_bottom + racing * TITLE_PX * rows(columns)}px`)
    this.plot.x_range.setv({bounds: [-0.5, right], start: -0.5, end: right})
    this.plot.y_range.setv({bounds: [-0.5, bottom], start: bottom, end: -0.5})
  }

  // Bokeh can limit a zoom only by also stopping it at the first edge that it meets.
  stopAtCloseUp(event) {
    if (event.deltaY >= 0) return
    const {x_range: xs, y_range: ys} = this.plot
    if (Math.max(xs.end - xs.start, ys.start - ys.end) > CLOSEST_CELLS) return
    event.preventDefault()
    event.stopPropagation()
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
      if (!this.root.isConnected || !this.plot.properties.inner_width.dirty) return
      const picture = this.picture = this.waiting.shift() ?? this.picture
      if (this.root.offsetWidth) this.paint(picture)
      this.address.follow(picture)
      if (picture.sequence) this.channel.painted = picture.sequence
      if (this.waiting.length) this.requestPaint()
    })
  }

  setColours() {
    this.root.classList.toggle("dark", this.channel.dark)
    const style = getComputedStyle(this.root)
    this.colours = Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]))
    this.legend.replaceChildren(...legendEntries(this.scene.legend, this.colours), this.hint)
    this.settled = false
  }

  // Where each lane's cells are. It holds until the plot is zoomed or resized.
  measure() {
    const {inner_width, inner_height, x_range: xs, y_range: ys, min_border_left, min_border_top} = this.plot
    const place = `left: ${min_border_left}px; top: ${min_border_top}px; width: ${inner_width}px; height: ${inner_height}px`
    this.canvas.style.cssText = this.ground.style.cssText = place
    const {scene, arrangement: [columns, rows]} = this, title = scene.titles.length ? TITLE_PX : 0
    const width = (inner_width - GAP_PX * (columns - 1)) / columns, height = inner_height / rows - title
    const across = width / (xs.end - xs.start), down = height / (ys.start - ys.end)
    const [x0, x1, y0, y1] = [xs.start, xs.end, ys.end, ys.start].map(Math.round)
    const visible = []
    for (let y = Math.max(y0, 0); y <= Math.min(y1, scene.height - 1); y++) {
      for (let x = Math.max(x0, 0); x <= Math.min(x1, scene.width - 1); x++) visible.push(y * scene.width + x)
    }
    const [fromX, fromY] = [xs.start, ys.end]
    return Array.from({length: scene.titles.length || 1}, (_, lane) => {
      const left = lane % columns * (width + GAP_PX), top = Math.floor(lane / columns) * (height + title) + title
      return {
        colours: this.colours,
        size: Math.min(across, down),
        x: (cell) => left + (cell % scene.width - fromX) * across,
        y: (cell) => top + (Math.floor(cell / scene.width) - fromY) * down,
        left, top, width, height, across, down, visible, fromX, fromY,
      }
    })
  }

  cellAt({clientX, clientY}) {
    const box = this.canvas.getBoundingClientRect(), {width, height} = this.scene
    for (const [lane, view] of (this.views ?? []).entries()) {
      const x = clientX - box.left - view.left, y = clientY - box.top - view.top
      if (x < 0 || y < 0 || x >= view.width || y >= view.height) continue
      const cell = Math.round(view.fromY + y / view.down) * width + Math.round(view.fromX + x / view.across)
      return {cell, number: lane * width * height + cell}
    }
    return null
  }

  // In the first lane, and within what the zoom shows. With no cell to go from, the top left one.
  beside(cell, dx, dy) {
    const box = this.canvas.getBoundingClientRect(), view = this.views[0]
    const within = (at, from, room, size) => Math.min(Math.max(at, from + size / 2), from + room - size / 2)
    const [x, y] = cell == null ? [0, 0] : [view.x(cell) + dx * view.across, view.y(cell) + dy * view.down]
    return {
      clientX: box.left + within(x, view.left, view.width, view.across),
      clientY: box.top + within(y, view.top, view.height, view.down),
    }
  }

  eachLane(canvas, draw) {
    const context = clearedContext(canvas, this.plot.inner_width, this.plot.inner_height)
    for (const [lane, view] of this.views.entries()) {
      context.save()
      context.beginPath()
      context.rect(view.left, view.top, view.width, view.height)
      context.clip()
      draw({...view, context}, lane)
      context.restore()
    }
    return context
  }

  paintGround() {
    const {scene} = this, shadings = JSON.parse(this.channel.shading)
    this.views = this.measure()
    const context = this.eachLane(this.ground, (pen, lane) => drawGround(pen, scene, shadings?.[lane], this.shades.palette))
    for (const [lane, [title, fill]] of scene.titles.entries()) {
      const {left, top, width} = this.views[lane]
      print({context}, title, left, top - 9, {size: 13, fill, bold: true, align: "left", most: width})
    }
  }

  paint(picture) {
    if (!this.colours) this.setColours()
    if (!this.settled) this.paintGround()
    this.settled = true
    const {size} = this.views[0]
    if (picture.status) setText(this.status, picture.status)
    if (this.toolbar.dataset.state != picture.state) this.toolbar.dataset.state = picture.state
    setText(this.notes, picture.notes?.join(" ") ?? "")
    setText(this.caption, picture.caption ?? "")
    const cramped = picture.arrowsOn && size < FOUR_ARROWS_PX
    setText(this.hint, cramped ? "Scroll to zoom in for all arrows" : "Scroll zooms, double-click resets")
    this.channel.arrows_fit = size >= ONE_ARROW_PX
    this.eachLane(this.canvas, (pen, lane) => {
      if (picture.lanes?.[lane]) drawMarks(pen, this.scene, picture.lanes[lane])
      drawOutlines(pen, this.pointer.marked(picture.selected))
    })
    this.timeline.show(picture.timeline)
    this.pointer.describe(picture.cell)
  }
}

export function render({model, view}) {
  const board = new Board(model.plot, model.get_child("plot"), model.get_child("buttons"))
  model.on("after_layout", () => board.requestPaint())
  layOutOnResize(board.board, view)
  model.on("remove", forwardKeys(board.channel))
  return board.root
}
