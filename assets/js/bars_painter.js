// Paints a bandit: a bar for each arm's estimate, with its chance and its count in panels below.

import {drawBestRing} from "./graph_painter.js"
import {drawMistakes} from "./marks.js"
import {bytes, inView, litCells, Painter} from "./painter.js"
import {paint, print} from "./pen.js"
import {arrowhead, clipped, disc, drawLevels, drawTitle, faintly, polyline, rectangle, shortened, spacedLabels, typeSize, widthOf} from "./shapes.js"

const BAR_SHARE = 0.62, NUMBERS_PX = 26
const ESTIMATES = 1.5 // the height of the row of their numbers, in type sizes

export function drawTrueMean(pen, x, y, half) {
  const path = polyline([[x - half, y], [x + half, y]])
  paint(pen, path, {stroke: pen.colours.halo, width: 5})
  paint(pen, path, {stroke: pen.colours.best, width: 3})
}

// An endless one ends in an arrow.
export function drawBound(pen, x, from, to, half, endless) {
  const {ink} = pen.colours
  paint(pen, polyline([[x, from], [x, to], null, ...(endless ? [] : [[x - half, to], [x + half, to]])]), {stroke: ink, width: 1.5})
  if (endless) paint(pen, arrowhead(x, to, [0, -1], 9 * pen.emphasis), {fill: ink})
}

export function drawPull(pen, x, y) {
  paint(pen, disc(x, y, 4.5 * pen.emphasis), {stroke: pen.colours.halo, width: 3, fill: pen.colours.end})
}

export class BarsPainter extends Painter {
  constructor(scene) {
    super(scene)
    this.label = `The estimate and true value of each of ${scene.arms.length} actions`
    this.extent = [scene.arms.length, 1]
    // "arm 1", "arm 2" and so on need only their numbers.
    const word = scene.arms[0].name.match(/^(\D+) \d+$/)?.[1]
    this.word = word && scene.arms.every(({name}) => name.startsWith(`${word} `)) ? word : ""
    this.names = scene.arms.map(({name}) => name.slice(this.word && this.word.length + 1))
  }

  pen(lane, viewport) {
    const {scene} = this, size = typeSize(lane), gap = 1.9 * size, across = inView(viewport, 0)
    const left = lane.left + 3.6 * size, width = lane.width - 3.7 * size
    const shares = {values: 1, chances: scene.withChances ? 0.45 : 0, counts: scene.withCounts ? 0.28 : 0}
    const panels = Object.entries(shares).filter(([, share]) => share), boxes = {}
    const unit = (lane.height - gap * panels.length - (1.6 + ESTIMATES) * size) / panels.reduce((sum, [, share]) => sum + share, 0)
    let top = lane.top
    for (const [name, share] of panels) {
      boxes[name] = {left, width, top: top + gap, height: Math.max(unit * share, 1)}
      top += gap + unit * share + (name == "values" ? ESTIMATES * size : 0)
    }
    const step = width / scene.arms.length / viewport.span[0]
    const armX = (arm) => left + across((arm + 0.5) / scene.arms.length) * width
    const arms = [...scene.arms.keys()].filter((arm) => Math.abs(armX(arm) - left - width / 2) < (width + step) / 2)
    return {...lane, ...boxes, step, armX, arms, plots: {left, width, top: lane.top, height: lane.height}}
  }

  stops(pen) {
    return pen.arms.map((arm) => ({cell: this.scene.arms[arm].cell, x: pen.armX(arm), y: pen.top + pen.height / 2}))
  }

  cellAt(pen, x) {
    return this.scene.arms[pen.arms.find((arm) => Math.abs(pen.armX(arm) - x) <= pen.step / 2)]?.cell ?? null
  }

  zoomedBox(pen) {
    return pen.plots
  }

  lacks(pen) {
    return pen.step < NUMBERS_PX * pen.emphasis ? "the numbers" : ""
  }

  hasWriting() {
    return false
  }

  column(pen, cell) {
    const arm = this.scene.arms.findIndex((each) => each.cell == cell), {top} = pen.values
    return arm < 0 ? new Path2D() : rectangle({left: pen.armX(arm) - pen.step / 2, top, width: pen.step, height: pen.top + pen.height - top - 1})
  }

  drawGround(pen) {
    const size = typeSize(pen), y = pen.top + pen.height - 0.7 * size
    drawTitle(pen, "Value", pen.values)
    if (pen.chances) drawTitle(pen, "Chance of being chosen", pen.chances)
    if (pen.chances) drawLevels(pen, pen.chances, [[0, "0"], [0.5, "0.5"], [1, "1"]])
    if (pen.counts) drawTitle(pen, "Times chosen", pen.counts)
    faintly(pen, this.word, pen.plots.left - 4, y, {align: "right", most: 3.2 * size})
    const widest = Math.min(Math.max(...this.names.map((name) => widthOf(name, size))), 3 * size) + 4
    clipped(pen, pen.plots, () => {
      for (const [arm, name] of spacedLabels(this.names, pen.step, widest)) {
        faintly(pen, shortened(name, size, Math.max(pen.step - 4, widest)), pen.armX(arm), y)
      }
    })
  }

  drawMarks(pen, picture, shading, scale) {
    const {values} = pen, size = typeSize(pen)
    drawLevels(pen, values, picture.ticks)
    if (picture.estimateTexts && !this.lacks(pen)) faintly(pen, "Q", values.left - 4, values.top + values.height + 1.05 * size, {align: "right"})
    clipped(pen, pen.plots, () => {
      for (const [cell, alpha] of litCells(picture)) paint(pen, this.column(pen, cell), {fill: pen.colours.goal, alpha: 0.6 * alpha})
      this.drawBars(pen, picture, shading, scale)
      this.drawValues(pen, picture)
    })
  }

  drawBars(pen, picture, shading, scale) {
    const {colours, step} = pen, codes = bytes(shading?.codes), wide = step >= NUMBERS_PX * pen.emphasis
    const bar = (box, arm, from, to, fill, text) => {
      const [top, bottom] = [Math.max(from, to), Math.min(from, to)].map((share) => box.top + (1 - share) * box.height)
      const path = rectangle({left: pen.armX(arm) - BAR_SHARE * step / 2, top, width: BAR_SHARE * step, height: bottom - top})
      paint(pen, path, {fill, stroke: colours.wall, width: step > 8 ? 2 : 0.7})
      const size = typeSize(pen), y = Math.max(top - 0.6 * size, box.top + 0.6 * size)
      if (text && wide) faintly(pen, text, pen.armX(arm), y, {fill: colours.ink, halo: colours.halo, most: step - 2})
    }
    for (const arm of pen.arms) {
      const fill = scale?.palette[codes[arm]] ?? colours.halo, chance = picture.chances?.[arm]
      if (picture.estimates?.[arm] != null) bar(pen.values, arm, picture.zero, picture.estimates[arm], fill)
      if (pen.chances && chance != null) bar(pen.chances, arm, 0, chance, fill, chance.toFixed(2))
      if (pen.counts && picture.counts) bar(pen.counts, arm, 0, picture.counts[arm], colours.tally, picture.countTexts[arm])
    }
  }

  drawValues(pen, picture) {
    const {colours, step, values: box, armX} = pen, size = typeSize(pen), level = (share) => box.top + (1 - share) * box.height
    const style = {size, fill: colours.ink, halo: colours.halo}
    paint(pen, polyline([[box.left, level(picture.zero)], [box.left + box.width, level(picture.zero)]]), {stroke: colours.faint})
    for (const arm of pen.arms) {
      const [bound, estimate, mean] = [picture.bounds, picture.estimates, picture.true].map((row) => row?.[arm])
      if (bound != null) drawBound(pen, armX(arm), level(estimate ?? picture.zero), level(bound), 0.16 * step, bound > 1)
      if (mean != null) drawTrueMean(pen, armX(arm), level(mean), 0.42 * step)
      if (picture.best?.includes(arm)) drawBestRing(pen, disc(armX(arm), level(mean), 9 * pen.emphasis))
      const y = level(0) + 1.05 * size, text = picture.estimateTexts?.[arm]
      if (text && step >= NUMBERS_PX * pen.emphasis) print(pen, text, armX(arm), y, {...style, most: step - 2})
    }
    const corner = Math.min(step, 40 * pen.emphasis)
    drawMistakes({...pen, size: corner, across: step, down: 0, x: armX, y: () => box.top}, picture.mistakes ?? [])
    if (picture.pull) {
      const [arm, share, text] = picture.pull, side = armX(arm) > box.left + box.width - 4 * size ? -1 : 1
      const width = widthOf(text, size, true) + 4, x = armX(arm) + side * (0.6 * size + width / 2), y = level(share)
      // Backed, or a line behind it could be read as a minus sign.
      paint(pen, rectangle({left: x - width / 2, top: y - 0.6 * size, width, height: 1.2 * size}), {fill: colours.halo})
      print(pen, text, x, y, {size, fill: colours.end, bold: true})
      drawPull(pen, armX(arm), y)
    }
  }

  drawOutlines(pen, cells) {
    for (const cell of cells) clipped(pen, pen.plots, () => paint(pen, this.column(pen, cell), {stroke: pen.colours.ink, width: 2}))
  }
}
