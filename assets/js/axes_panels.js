// What the painters of states on one axis and on two have in common: panels, cells and ticks.

import {decode} from "./dom.js"
import {GREEDY, LONGEST} from "./marks.js"
import {inView, LIT_EDGE, litCells, Painter} from "./painter.js"
import {paint} from "./pen.js"
import {clipped, faintly, holds, rectangle, spacedLabels, typeSize, widthOf} from "./shapes.js"

// A box that shows one facet, in columns and rows. Rows are counted from the bottom.
export class Panel {
  constructor(role, facet, box, [columns, rows], viewport) {
    const [across, down] = [0, 1].map((axis) => inView(viewport, axis))
    Object.assign(this, box, {role, facet, across: box.width / columns / viewport.span[0], down: box.height / rows / viewport.span[1]})
    this.x = (column) => box.left + across((column + 0.5) / columns) * box.width
    this.y = (row) => box.top + down(1 - (row + 0.5) / rows) * box.height
  }

  // On whole pixels, so that no seams show.
  cell(column, row) {
    const [x, y] = [this.x(column), this.y(row)], [left, top] = [Math.round(x - this.across / 2), Math.round(y - this.down / 2)]
    return {left, top, width: Math.max(Math.round(x + this.across / 2) - left, 1), height: Math.max(Math.round(y + this.down / 2) - top, 1)}
  }
}

export function fill({context}, {left, top, width, height}, colour) {
  if (!colour) return
  context.fillStyle = colour
  context.fillRect(left, top, width, height)
}

export class PanelPainter extends Painter {
  constructor(scene) {
    super(scene)
    const coordinates = decode(scene.coordinates, Int32Array), facets = decode(scene.facet, Int32Array), count = scene.axes.length
    this.places = Array.from({length: scene.states}, (_, cell) => (
      {cell, column: coordinates[count * cell], row: count > 1 ? coordinates[count * cell + 1] : 0, facet: facets[cell] ?? 0}
    )).map((place) => (Math.min(place.column, place.row, place.facet) < 0 ? null : place))
    this.facets = scene.facets.length ? scene.facets : [""]
    this.drawn = this.facets.map((_, facet) => this.places.filter((place) => place?.facet == facet))
    this.extent = [scene.axes[0].ticks.length, scene.axes[1]?.ticks.length ?? 1]
    this.label = `The values and the policy, by ${scene.axes.map((axis) => axis.label).join(" and ")}`
  }

  eachPanel(pen, draw) {
    for (const panel of pen.panels) clipped(pen, panel, () => draw(panel, this.drawn[panel.facet]))
  }

  // The cell's box, if this panel shows it.
  boxOf(panel, cell) {
    const place = this.places[cell]
    return place?.facet == panel.facet ? panel.cell(place.column, place.row) : null
  }

  stops(pen) {
    return pen.panels.filter((panel) => panel.role == "values").flatMap((panel) => this.drawn[panel.facet]
      .map(({cell, column, row}) => ({cell, x: panel.x(column), y: panel.y(row)}))
      .filter(({x, y}) => holds(panel, x, y)))
  }

  cellAt(pen, x, y) {
    const panel = pen.panels.find((each) => holds(each, x, y))
    const isAt = ({column, row}) => 2 * Math.abs(panel.x(column) - x) <= panel.across && 2 * Math.abs(panel.y(row) - y) <= panel.down
    return (panel && this.drawn[panel.facet].find(isAt)?.cell) ?? null
  }

  zoomedBox(pen, x, y) {
    return pen.panels.find((each) => holds(each, x, y)) ?? pen.panels[0]
  }

  // The actions that a state's policy takes, and how strongly: its greedy ones, or else by chance.
  chosen(picture, codes, cell) {
    const {actions} = this.scene, row = [...codes.subarray(cell * actions, (cell + 1) * actions).entries()].filter(([, code]) => code)
    if (picture.byChance) return row.map(([action, code]) => [action, (code & LONGEST) / LONGEST])
    return row.filter(([, code]) => code & GREEDY || row.length == 1).map(([action]) => [action, 1])
  }

  // Where the agent is. If that is not drawn, as at an ending, where it was last.
  agentOf(picture) {
    return picture.step.findLast((cell) => this.places[cell])
  }

  drawColumnTicks(pen, panel) {
    const size = typeSize(pen), {label, ticks} = this.scene.axes[0], bottom = panel.top + panel.height
    const widest = Math.max(...[ticks[0], ticks.at(-1)].map((text) => widthOf(text, size)))
    for (const [column, text] of spacedLabels(ticks, panel.across, widest + 0.6 * size)) {
      if (holds(panel, panel.x(column), panel.top)) faintly(pen, text, panel.x(column), bottom + 0.75 * size)
    }
    faintly(pen, label, panel.left + panel.width / 2, bottom + 1.9 * size, {most: panel.width})
  }

  drawLights(pen, panel, picture) {
    for (const [cell, alpha] of litCells(picture)) {
      const box = this.boxOf(panel, cell)
      if (box) paint(pen, rectangle(box), {fill: pen.colours.goal, alpha, stroke: box.width > 8 && LIT_EDGE, width: 2})
    }
  }

  drawOutlines(pen, cells) {
    this.eachPanel(pen, (panel) => {
      for (const box of cells.map((cell) => this.boxOf(panel, cell))) if (box) paint(pen, rectangle(box), {stroke: pen.colours.ink, width: 2})
    })
  }
}
