// Paints a grid. Its `pen` also has a cell's size, `across` and `down`, and the cells in view.

import {drawAxes} from "./axes.js"
import {decode} from "./dom.js"
import {drawMarks, drawOutlines} from "./marks.js"
import {clearOfNumbers, drawNumbers, hasWriting, numbersFit} from "./numbers.js"
import {Painter} from "./painter.js"
import {FOUR_ARROWS_PX, ONE_ARROW_PX} from "./pen.js"
import {drawGround} from "./scenery.js"

export class GridPainter extends Painter {
  constructor(scene) {
    super({...scene, kinds: decode(scene.cells, Uint8Array)})
    this.label = `A grid of ${scene.width} by ${scene.height} cells, with the agent's paths and action values`
    Object.assign(this, {extent: [scene.width, scene.height], stretch: 1, numbered: true})
  }

  pen(lane, {from, span}) {
    const {scene} = this, {left, top, width, height} = lane
    const [fromX, fromY] = [from[0] * scene.width, from[1] * scene.height]
    const [columns, rows] = [span[0] * scene.width, span[1] * scene.height]
    const across = width / columns, down = height / rows, visible = []
    for (let y = Math.floor(fromY); y < Math.min(fromY + rows, scene.height); y++) {
      for (let x = Math.floor(fromX); x < Math.min(fromX + columns, scene.width); x++) visible.push(y * scene.width + x)
    }
    return {
      ...lane,
      size: Math.min(across, down),
      x: (cell) => left + (cell % scene.width + 0.5 - fromX) * across,
      y: (cell) => top + (Math.floor(cell / scene.width) + 0.5 - fromY) * down,
      across, down, visible, fromX, fromY,
    }
  }

  cellAt(pen, x, y) {
    return Math.floor(pen.fromY + (y - pen.top) / pen.down) * this.scene.width + Math.floor(pen.fromX + (x - pen.left) / pen.across)
  }

  beside(pen, cell, dx, dy) {
    const within = (at, room, size) => Math.min(Math.max(at, size / 2), room - size / 2)
    const [x, y] = cell == null ? [0, 0] : [pen.x(cell) + dx * pen.across, pen.y(cell) + dy * pen.down]
    return [within(x, pen.width, pen.across), within(y, pen.height, pen.down)]
  }

  anyArrowFits(pen) {
    return pen.size >= ONE_ARROW_PX
  }

  lacks(pen, shading, arrowsOn) {
    if (arrowsOn && pen.size < FOUR_ARROWS_PX) return "all arrows"
    return shading?.numbers && !numbersFit(pen, shading) ? "the numbers" : ""
  }

  drawAround(pen) {
    drawAxes(pen, this.scene)
  }

  drawGround(pen, shading, scale) {
    drawGround(pen, this.scene, shading, scale.palette)
  }

  drawMarks(pen, picture, shading) {
    drawMarks(pen, clearOfNumbers(pen, shading), this.scene, picture)
  }

  drawOutlines(pen, cells) {
    drawOutlines(pen, cells)
  }

  hasWriting(pen) {
    return hasWriting(pen)
  }

  drawNumbers(pen, shading) {
    drawNumbers(pen, this.scene, shading)
  }
}
