// Draws a grid from plain data, and needs nothing of the page but the styles in grid.css.
// It has three canvases: the ground and the numbers seldom change, and the marks lie between them.

import {drawAxes, drawColourBar} from "./axes.js"
import {clearedContext, decode, element} from "./dom.js"
import {arrange} from "./layout.js"
import {drawMarks, drawOutlines} from "./marks.js"
import {clearOfNumbers, drawNumbers, hasWriting, numbersFit} from "./numbers.js"
import {FOUR_ARROWS_PX, ONE_ARROW_PX, print} from "./pen.js"
import {drawGround} from "./scenery.js"
import {Viewport} from "./viewport.js"

const COLOURS = ["ink", "faint", "halo", "path", "start", "end", "goal", "wall", "lines", "hole", "best", "greedy"]

export class Board {
  constructor() {
    this.ground = element("canvas", "ground")
    this.marks = Object.assign(element("canvas", "marks"), {role: "img", tabIndex: 0})
    this.numbers = element("canvas", "numbers")
    this.root = element("div", "board", this.ground, this.marks, this.numbers)
  }

  // Tells whether it has another shape than the last.
  setScene(scene) {
    const shape = (each) => each && `${each.width} ${each.height} ${each.titles.length}`
    const reshaped = shape(scene) != shape(this.scene)
    this.scene = {...scene, kinds: decode(scene.cells, Uint8Array)}
    if (reshaped) this.viewport = new Viewport(scene.width, scene.height)
    this.marks.ariaLabel = `A grid of ${scene.width} by ${scene.height} cells, with the agent's paths and action values`
    this.settled = false
    return reshaped
  }

  setLayer(scale, shadings) {
    Object.assign(this, {scale, shadings, shaded: false})
  }

  // Takes up this much room, and the colours and emphasis that the styles now give.
  fit(room) {
    const style = getComputedStyle(this.root)
    this.colours = Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]))
    Object.assign(this, {room, emphasis: +style.getPropertyValue("--emphasis") || 1, settled: false})
  }

  get zoomed() {
    return this.viewport.zoom > 1
  }

  magnify(factor, {clientX, clientY}) {
    const {x, y} = this.cellAt({clientX, clientY}) ?? {x: 0.5, y: 0.5}
    this.viewport.magnify(factor, [x, y])
    this.settled = false
  }

  drag(dx, dy) {
    this.viewport.drag([dx / this.pens[0].width, dy / this.pens[0].height])
    this.settled = false
  }

  showAll() {
    this.viewport.reset()
    this.settled = false
  }

  // With the point's place in its lane, as shares of the lane's width and height.
  cellAt({clientX, clientY}) {
    const box = this.marks.getBoundingClientRect()
    for (const [lane, pen] of (this.pens ?? []).entries()) {
      const x = clientX - box.left - pen.left, y = clientY - box.top - pen.top, {width, height} = this.scene
      if (x < 0 || y < 0 || x >= pen.width || y >= pen.height) continue
      const cell = Math.floor(pen.fromY + y / pen.down) * width + Math.floor(pen.fromX + x / pen.across)
      return {cell, number: lane * width * height + cell, x: x / pen.width, y: y / pen.height}
    }
    return null
  }

  // A point in a cell's neighbour, in the first lane and in view. With no cell, in the top left one.
  beside(cell, dx, dy) {
    const box = this.marks.getBoundingClientRect(), pen = this.pens[0]
    const within = (at, room, size) => Math.min(Math.max(at, size / 2), room - size / 2)
    const [x, y] = cell == null ? [0, 0] : [pen.x(cell) + dx * pen.across, pen.y(cell) + dy * pen.down]
    return {clientX: box.left + within(x, pen.width, pen.across), clientY: box.top + within(y, pen.height, pen.down)}
  }

  get anyArrowFits() {
    return this.pens[0].size >= ONE_ARROW_PX
  }

  // What a closer look would add.
  lacks(arrowsOn) {
    const pen = this.pens[0], shading = this.shadings?.[0]
    if (arrowsOn && pen.size < FOUR_ARROWS_PX) return "all arrows"
    return shading?.numbers && !numbersFit(pen, shading) ? "the numbers" : ""
  }

  paint(lanes, outlined = []) {
    if (!this.settled) this.settle()
    if (!this.shaded) this.paintStill()
    const {width, height} = this.layout.frame
    this.eachLane(clearedContext(this.marks, width, height), (pen, lane) => {
      if (lanes?.[lane]) drawMarks(pen, clearOfNumbers(pen, this.shadings?.[lane]), this.scene, lanes[lane])
      drawOutlines(pen, outlined)
    })
  }

  // All of it on one canvas.
  snapshot() {
    const sheet = element("canvas", ""), {width, height, frame} = this.layout
    const context = clearedContext(sheet, width, height)
    context.drawImage(this.ground, 0, 0, width, height)
    for (const layer of [this.marks, this.numbers].filter((each) => !each.hidden)) {
      context.drawImage(layer, frame.left, frame.top, frame.width, frame.height)
    }
    return sheet
  }

  settle() {
    const {width, height, frame, lanes} = this.layout = arrange(this.room, this.scene, this.emphasis)
    this.root.style.cssText = this.ground.style.cssText = `width: ${width}px; height: ${height}px`
    this.marks.style.cssText = this.numbers.style.cssText =
      `left: ${frame.left}px; top: ${frame.top}px; width: ${frame.width}px; height: ${frame.height}px`
    this.pens = lanes.map((lane) => this.penFor(lane))
    Object.assign(this, {settled: true, shaded: false})
  }

  penFor({left, top, width, height}) {
    const {scene, viewport: {from, span}, colours, emphasis} = this
    const [fromX, fromY] = [from[0] * scene.width, from[1] * scene.height]
    const [columns, rows] = [span[0] * scene.width, span[1] * scene.height]
    const across = width / columns, down = height / rows, visible = []
    for (let y = Math.floor(fromY); y < Math.min(fromY + rows, scene.height); y++) {
      for (let x = Math.floor(fromX); x < Math.min(fromX + columns, scene.width); x++) visible.push(y * scene.width + x)
    }
    return {
      size: Math.min(across, down),
      x: (cell) => left + (cell % scene.width + 0.5 - fromX) * across,
      y: (cell) => top + (Math.floor(cell / scene.width) + 0.5 - fromY) * down,
      colours, emphasis, left, top, width, height, across, down, visible, fromX, fromY,
    }
  }

  eachLane(context, draw) {
    for (const [lane, pen] of this.pens.entries()) {
      context.save()
      context.beginPath()
      context.rect(pen.left, pen.top, pen.width, pen.height)
      context.clip()
      draw({...pen, context}, lane)
      context.restore()
    }
  }

  paintStill() {
    const {scene, scale, shadings, emphasis, layout: {width, height, frame, bar}} = this
    const context = clearedContext(this.ground, width, height), first = {...this.pens[0], context}
    if (scale) drawColourBar(first, scale, bar)
    context.translate(frame.left, frame.top)
    if (!scene.titles.length) drawAxes(first, scene)
    for (const [lane, [title, fill]] of scene.titles.entries()) {
      const {left, top, width: most} = this.pens[lane]
      print(first, title, left, top - 8 * emphasis, {size: 13 * emphasis, fill, bold: true, align: "left", most})
    }
    if (scale) this.eachLane(context, (pen, lane) => drawGround(pen, scene, shadings?.[lane], scale.palette))

    this.numbers.hidden = !hasWriting(first)
    if (!this.numbers.hidden) {
      this.eachLane(clearedContext(this.numbers, frame.width, frame.height), (pen, lane) => drawNumbers(pen, scene, shadings?.[lane]))
    }
    this.shaded = true
  }
}
