// Draws a scene from plain data, and needs nothing of the page but the styles in grid.css.
// It has three canvases: the ground and the numbers seldom change, and the marks lie between them.

import {drawColourBar} from "./axes.js"
import {BarsPainter} from "./bars_painter.js"
import {clearedContext, element} from "./dom.js"
import {GraphPainter} from "./graph_painter.js"
import {GridPainter} from "./grid_painter.js"
import {HeatPainter} from "./heat_painter.js"
import {arrange} from "./layout.js"
import {LinePainter} from "./line_painter.js"
import {ListPainter} from "./list_painter.js"
import {print} from "./pen.js"
import {clipped, holds} from "./shapes.js"
import {Viewport} from "./viewport.js"

const COLOURS = ["ink", "faint", "halo", "path", "start", "end", "goal", "wall", "lines", "hole", "best", "greedy", "tally"]
const PAINTERS = {grid: GridPainter, graph: GraphPainter, line: LinePainter, heat: HeatPainter, bars: BarsPainter, list: ListPainter}

export class Board {
  constructor() {
    this.ground = element("canvas", "ground")
    this.marks = Object.assign(element("canvas", "marks"), {role: "img", tabIndex: 0})
    this.numbers = element("canvas", "numbers")
    this.root = element("div", "board", this.ground, this.marks, this.numbers)
  }

  // Tells whether it has another shape than the last.
  setScene(scene) {
    const shape = (each) => each && `${each.of} ${each.width} ${each.height} ${each.titles.length}`
    const reshaped = shape(scene) != shape(this.scene)
    this.painter = new PAINTERS[scene.painter](scene)
    this.scene = this.painter.scene
    if (reshaped) this.viewport = new Viewport(...this.painter.extent)
    this.marks.ariaLabel = this.painter.label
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

  magnify(factor, event) {
    const {pen, x, y} = this.pointAt(event) ?? {}, box = pen && this.painter.zoomedBox(pen, x, y)
    const shares = box ? [(x - box.left) / box.width, (y - box.top) / box.height] : [0.5, 0.5]
    this.viewport.magnify(factor, shares.map((share) => Math.min(Math.max(share, 0), 1)))
    this.settled = false
  }

  drag(dx, dy) {
    const {width, height} = this.painter.zoomedBox(this.pens[0])
    this.viewport.drag([dx / width, dy / height])
    this.settled = false
  }

  showAll() {
    this.viewport.reset()
    this.settled = false
  }

  // A scene, its shadings and its marks arrive apart, so for a moment they can be of two worlds.
  own(part) {
    return part?.of == this.scene.of ? part : undefined
  }

  shadingOf(lane) {
    return this.own(this.shadings?.[lane])
  }

  pointAt({clientX, clientY}) {
    if (this.scene && this.room && !this.settled) this.settle()
    const box = this.marks.getBoundingClientRect(), [x, y] = [clientX - box.left, clientY - box.top]
    const lane = (this.pens ?? []).findIndex((pen) => holds(pen, x, y))
    return lane < 0 ? null : {lane, pen: this.pens[lane], x, y}
  }

  // Its `number` tells the lanes apart.
  cellAt(event) {
    const {lane, pen, x, y} = this.pointAt(event) ?? {}, cell = pen && this.painter.cellAt(pen, x, y, this.shadingOf(lane))
    return cell == null ? null : {cell, number: lane * this.scene.cellCount + cell}
  }

  // The column of a list whose heading is there.
  headingAt(event) {
    const {pen, x, y} = this.pointAt(event) ?? {}
    return pen && this.painter.headingAt?.(pen, x, y)
  }

  // A point in a cell's neighbour, in the first lane and in view. With no cell, in the first one.
  beside(cell, dx, dy) {
    if (!this.settled) this.settle()
    const box = this.marks.getBoundingClientRect(), [x, y] = this.painter.beside(this.pens[0], cell, dx, dy, this.shadingOf(0))
    return {clientX: box.left + x, clientY: box.top + y}
  }

  get anyArrowFits() {
    return this.painter.anyArrowFits(this.pens[0])
  }

  // What a closer look would add.
  lacks(arrowsOn) {
    return this.painter.lacks(this.pens[0], this.shadingOf(0), arrowsOn)
  }

  paint(lanes, outlined = []) {
    if (!this.settled) this.settle()
    if (!this.shaded) this.paintStill()
    const {painter, layout: {frame}} = this
    this.eachLane(clearedContext(this.marks, frame.width, frame.height), (pen, shading, lane) => {
      if (this.own(lanes?.[lane])) painter.drawMarks(pen, lanes[lane], shading, this.scale)
      painter.drawOutlines(pen, outlined, shading)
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
    const {width, height, frame, lanes} = this.layout = arrange(this.room, this.painter, this.emphasis)
    this.root.style.cssText = this.ground.style.cssText = `width: ${width}px; height: ${height}px`
    this.marks.style.cssText = this.numbers.style.cssText =
      `left: ${frame.left}px; top: ${frame.top}px; width: ${frame.width}px; height: ${frame.height}px`
    this.pens = lanes.map((lane) => this.painter.pen({...lane, colours: this.colours, emphasis: this.emphasis}, this.viewport))
    Object.assign(this, {settled: true, shaded: false})
  }

  eachLane(context, draw) {
    for (const [lane, pen] of this.pens.entries()) clipped({context}, pen, () => draw({...pen, context}, this.shadingOf(lane), lane))
  }

  paintStill() {
    const {scene, painter, scale, emphasis, layout: {width, height, frame, bar}} = this
    const context = clearedContext(this.ground, width, height), first = {...this.pens[0], context}
    if (scale) drawColourBar(first, scale, bar)
    context.translate(frame.left, frame.top)
    if (!scene.titles.length) painter.drawAround(first)
    for (const [lane, [title, fill]] of scene.titles.entries()) {
      const {left, top, width: most} = this.pens[lane]
      print(first, title, left, top - 8 * emphasis, {size: 13 * emphasis, fill, bold: true, align: "left", most})
    }
    if (scale) this.eachLane(context, (pen, shading) => shading && painter.drawGround(pen, shading, scale))

    this.numbers.hidden = !painter.hasWriting(first)
    if (!this.numbers.hidden) {
      this.eachLane(clearedContext(this.numbers, frame.width, frame.height), (pen, shading) => painter.drawNumbers(pen, shading))
    }
    this.shaded = true
  }
}
