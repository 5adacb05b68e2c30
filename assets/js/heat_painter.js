// Paints states on two axes: for each facet, heat maps of the layer and of the policy.

import {fill, Panel, PanelPainter} from "./axes_panels.js"
import {drawMistakes} from "./marks.js"
import {bytes} from "./painter.js"
import {paint, print} from "./pen.js"
import {disc, drawTitle, faintly, holds, polyline, rectangle, shortened, spacedLabels, typeSize} from "./shapes.js"

const NUMBERS_PX = 33, LETTERS_PX = 11, STRIPE_PX = 2, NAMED_STRIPES = 3
const AROUND = {left: 3.6, right: 0.6, top: 1.6, bottom: 2.8} // each panel, in type sizes
const FACET_TITLE = 1.15
const MOST_OBLONG = 1.5 // of a cell

export class HeatPainter extends PanelPainter {
  stretch = Infinity

  pen(lane, viewport) {
    const {scene, extent: [columns, rows], facets} = this, size = typeSize(lane)
    const roles = ["values", scene.policyTitle && "policy", scene.withBest && "best"].filter(Boolean)
    const above = AROUND.top + (scene.facets.length ? FACET_TITLE : 0)
    const [spareX, spareY] = [AROUND.left + AROUND.right, above + AROUND.bottom].map((each) => each * size)
    const count = roles.length * facets.length
    // A row holds whole facets, or else one panel of each.
    const ways = [...Array.from(facets, (_, index) => (index + 1) * roles.length), facets.length].map((across) => {
      const down = Math.ceil(count / across)
      const [x, y] = [(lane.width / across - spareX) / columns, (lane.height / down - spareY) / rows].map((each) => Math.max(each, 0.01))
      const oblong = MOST_OBLONG * Math.max(columns / rows, rows / columns)
      return {across, down, width: Math.min(x, oblong * y) * columns, height: Math.min(y, oblong * x) * rows}
    })
    const way = ways.reduce((best, each) => (each.width * each.height > 1.05 * best.width * best.height ? each : best))
    const {across, down, width, height} = way, byFacet = way != ways.at(-1)
    const left = lane.left + (lane.width - across * (width + spareX)) / 2 + AROUND.left * size
    const top = lane.top + (lane.height - down * (height + spareY)) / 2 + above * size
    const panels = facets.flatMap((_, facet) => roles.map((role, order) => {
      const index = byFacet ? facet * roles.length + order : order * facets.length + facet
      const box = {left: left + index % across * (width + spareX), top: top + Math.floor(index / across) * (height + spareY), width, height}
      return new Panel(role, facet, box, this.extent, viewport)
    }))
    return {...lane, panels}
  }

  numbersFit({panels: [first], emphasis}) {
    return first.across >= NUMBERS_PX * emphasis && first.down >= LETTERS_PX * emphasis
  }

  lacks(pen, shading) {
    return shading?.numbers && !this.numbersFit(pen) ? "the numbers" : ""
  }

  hasWriting(pen) {
    return this.numbersFit(pen)
  }

  // A cell with several colours has an upright stripe of each.
  drawStripes(pen, box, colours) {
    const edge = (index) => Math.round(box.left + box.width * index / colours.length)
    for (const [index, colour] of colours.entries()) fill(pen, {...box, left: edge(index), width: edge(index + 1) - edge(index)}, colour)
  }

  drawGround(pen, shading, scale) {
    const {scene} = this, size = typeSize(pen), [codes, wedges] = [shading.codes, shading.wedges].map(bytes), {label, ticks} = scene.axes[1]
    const striped = wedges.length && pen.panels[0].across >= STRIPE_PX * scene.actions
    const order = scene.actions <= NAMED_STRIPES ? `: ${scene.actionNames.join(" | ")}` : " by action"
    const values = striped ? scale.title + order : scale.title.replace(" Q", " value")
    const named = (title) => (scene.actionLabel == "Action" ? title : `${title}: ${scene.actionLabel}`)
    const titles = {values, policy: named(scene.policyTitle), best: named("Truly best")}
    for (const panel of pen.panels) {
      const heading = {...panel, width: panel.width + AROUND.right * size}
      drawTitle(pen, titles[panel.role], heading)
      drawTitle(pen, this.facets[panel.facet], {...heading, top: panel.top - FACET_TITLE * size})
      paint(pen, rectangle(panel), {stroke: pen.colours.lines, width: 2})
      this.drawColumnTicks(pen, panel)
      for (const [row, text] of spacedLabels(ticks, panel.down, 1.2 * size)) {
        if (holds(panel, panel.left, panel.y(row))) faintly(pen, text, panel.left - 3, panel.y(row), {align: "right", most: 2 * size})
      }
      pen.context.save()
      pen.context.translate(panel.left - 2.8 * size, panel.top + panel.height / 2)
      pen.context.rotate(-Math.PI / 2)
      faintly(pen, label, 0, 0, {most: panel.height + 2 * size})
      pen.context.restore()
    }
    this.eachPanel(pen, (panel, places) => {
      for (const {cell, column, row} of panel.role == "values" ? places : []) {
        const shades = striped ? [...wedges.subarray(cell * scene.actions, (cell + 1) * scene.actions)] : [codes[cell]]
        this.drawStripes(pen, panel.cell(column, row), shades.map((code) => scale.palette[code]))
      }
    })
  }

  drawActions(pen, panel, places, actionsIn) {
    const {actionColours, actionNames} = this.scene, size = Math.min(typeSize(pen), 0.8 * panel.down, 0.72 * panel.across)
    const lettered = Math.min(panel.across, panel.down) >= LETTERS_PX
    const cut = actionNames.map((name) => (name.length < 4 ? name : shortened(name, size, panel.across - 2).replace("…", "")))
    const initials = actionNames.map(([first]) => first), distinct = new Set(initials).size == initials.length
    const texts = distinct && cut.some((text, action) => text != actionNames[action]) ? initials : cut
    for (const {cell, column, row} of places) {
      const actions = actionsIn(cell), [x, y] = [panel.x(column), panel.y(row)]
      this.drawStripes(pen, panel.cell(column, row), actions.map((action) => actionColours[action]))
      if (lettered && actions.length == 1 && holds(panel, x, y)) print(pen, texts[actions[0]], x, y, {size, fill: "#16181d", most: panel.across - 1})
    }
  }

  drawMarks(pen, picture) {
    const {actions} = this.scene, [codes, best] = [picture.arrows, picture.best].map(bytes), all = [...Array(actions).keys()]
    this.eachPanel(pen, (panel, places) => {
      if (panel.role == "best") return this.drawActions(pen, panel, places, (cell) => all.filter((action) => best[cell * actions + action]))
      if (panel.role == "policy") {
        this.drawActions(pen, panel, places, (cell) => this.chosen(picture, codes, cell).map(([action]) => action))
      } else {
        this.drawLights(pen, panel, picture)
        this.drawPaths(pen, panel, picture)
      }
      const [x, y] = [(cell) => panel.x(this.places[cell].column), (cell) => panel.y(this.places[cell].row)]
      const {across, down} = panel, here = (cell) => this.boxOf(panel, cell), size = Math.min(across, down), agent = this.agentOf(picture)
      drawMistakes({...pen, size, across, down, x, y}, picture.mistakes.filter(here))
      if (here(agent)) paint(pen, disc(x(agent), y(agent), Math.max(0.5 * size, 5)), {stroke: pen.colours.end, width: 2.5})
    })
  }

  drawPaths(pen, panel, {paths}) {
    for (const [index, path] of paths.entries()) {
      const points = path.map((cell) => (this.boxOf(panel, cell) ? [panel.x(this.places[cell].column), panel.y(this.places[cell].row)] : null))
      const latest = index == paths.length - 1, colour = pen.colours.path
      paint(pen, polyline(points), {stroke: colour, width: latest ? 2 : 1.5, alpha: latest ? 0.7 : 0.08 + 0.17 * index / paths.length})
      for (const point of latest ? points : []) if (point) paint(pen, disc(...point, 2.5 * pen.emphasis), {fill: colour})
    }
  }

  drawNumbers(pen, shading) {
    const style = {size: 0.9 * typeSize(pen), fill: pen.colours.ink, halo: pen.colours.halo}
    this.eachPanel(pen, (panel, places) => {
      for (const {cell, column, row} of panel.role == "values" && shading?.numbers ? places : []) {
        print(pen, shading.numbers[cell], panel.x(column), panel.y(row), {...style, most: panel.across - 2})
      }
    })
  }
}
