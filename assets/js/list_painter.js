// Paints one page of a table of the states. The server sorts and pages it.

import {fill} from "./axes_panels.js"
import {drawMistakes} from "./marks.js"
import {bytes, litCells, Painter} from "./painter.js"
import {paint, print} from "./pen.js"
import {disc, holds, rectangle, shortened, typeSize} from "./shapes.js"

const ROW = 1.85, GUTTER = 1.7 // in type sizes
const WIDTHS = {state: 9, action: 6.5, best: 6.5, visits: 5, other: 6} // the least
const WORDS = ["state", "action", "best"]
const FIRST_TO_GO = ["visits", "true", "reward", "error", "best", "learned", "action"] // where it is narrow

export class ListPainter extends Painter {
  stretch = Infinity

  constructor(scene) {
    super(scene)
    this.label = `A table of ${scene.states.toLocaleString("en")} states, with their values`
  }

  pen(lane) {
    const {scene} = this, size = typeSize(lane), room = lane.width - GUTTER * size
    const least = ([name]) => (WIDTHS[name] ?? WIDTHS.other) * size, total = (columns) => columns.reduce((sum, each) => sum + least(each), 0)
    let kept = scene.columns, left = lane.left + GUTTER * size
    for (const name of FIRST_TO_GO) if (total(kept) > 1.15 * room && name != scene.shaded) kept = kept.filter(([other]) => other != name)
    const columns = kept.map((column) => {
      const width = least(column) * room / total(kept)
      return {name: column[0], heading: column[1], left: (left += width) - width, width}
    })
    return {...lane, columns, down: ROW * size, rows: Math.max(Math.floor(lane.height / (ROW * size)) - 1, 1)}
  }

  rowBox(pen, row) {
    return {left: pen.left, width: pen.width, top: pen.top + (row + 1) * pen.down, height: pen.down}
  }

  boxOf(pen, cell, shading) {
    const row = shading?.states.indexOf(cell) ?? -1
    return row < 0 ? null : this.rowBox(pen, row)
  }

  stops(pen, shading) {
    return (shading?.states ?? []).slice(0, pen.rows).map((cell, row) => ({cell, x: pen.left + pen.width / 2, y: pen.top + (row + 1.5) * pen.down}))
  }

  cellAt(pen, x, y, shading) {
    return shading?.states[Math.floor((y - pen.top) / pen.down) - 1] ?? null
  }

  headingAt(pen, x, y) {
    return pen.columns.find((column) => holds({...column, top: pen.top, height: pen.down}, x, y))?.name
  }

  drawGround(pen, shading, scale) {
    const codes = bytes(shading.codes), shaded = pen.columns.find(({name}) => name == this.scene.shaded)
    for (let row = -1; row < shading.states.length; row++) {
      const box = this.rowBox(pen, row)
      if (shaded) fill(pen, {...box, left: shaded.left, width: shaded.width}, scale.palette[codes[row]])
      fill(pen, {...box, top: Math.round(box.top + box.height) - 1, height: 1}, pen.colours[row < 0 ? "faint" : "lines"])
    }
  }

  drawMarks(pen, picture, shading) {
    const {colours, down} = pen, boxOf = (cell) => this.boxOf(pen, cell, shading), agent = boxOf(picture.agent)
    for (const [cell, alpha] of litCells(picture)) if (boxOf(cell)) paint(pen, rectangle(boxOf(cell)), {fill: colours.goal, alpha: 0.7 * alpha})
    if (agent) paint(pen, disc(pen.left + down / 2, agent.top + down / 2, 0.28 * down), {stroke: colours.end, width: 2.5})
    const {left, width} = pen.columns.find(({name}) => name == "action") ?? pen.columns[0]
    drawMistakes({...pen, size: 1.5 * down, across: width, x: () => left + width / 2, y: (cell) => boxOf(cell).top + down / 2}, shading?.mistakes ?? [])
  }

  drawOutlines(pen, cells, shading) {
    for (const box of cells.map((cell) => this.boxOf(pen, cell, shading))) if (box) paint(pen, rectangle(box), {stroke: pen.colours.ink, width: 2})
  }

  drawNumbers(pen, shading) {
    if (!shading) return
    const size = 1.05 * typeSize(pen), [order, descending] = shading.page
    for (const {name, heading, left, width} of pen.columns) {
      const align = WORDS.includes(name) ? "left" : "right", x = align == "left" ? left + 0.7 * size : left + width - 0.5 * size
      const style = {size, fill: pen.colours.ink, align, most: width - size}, sorted = name == order ? (descending ? " ▾" : " ▴") : ""
      print(pen, heading + sorted, x, pen.top + pen.down / 2, {...style, bold: true})
      for (const [row, text] of (shading.texts[name] ?? []).entries()) {
        print(pen, align == "left" ? shortened(text, size, 1.15 * style.most) : text, x, pen.top + (row + 1.5) * pen.down, style)
      }
    }
  }
}
