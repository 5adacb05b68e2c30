// Paints states on one axis: the values as lines, the layer as a strip, the policy and the path.

import {fill, Panel, PanelPainter} from "./axes_panels.js"
import {bytes} from "./painter.js"
import {paint} from "./pen.js"
import {clipped, dashed, disc, drawLevels, drawTitle, faintly, polyline, rectangle, spacedLabels, typeSize} from "./shapes.js"

const STRIP = 1.2 // times the type size
const LEAST_STEPS = 12 // that the path's panel has room for

export function drawValueLine(pen, path, isTrue) {
  if (isTrue) dashed(pen, path, {stroke: pen.colours.best, width: 2})
  else paint(pen, path, {stroke: pen.colours.ink, width: 2})
}

export class LinePainter extends PanelPainter {
  constructor(scene) {
    super(scene)
    for (const places of this.drawn) places.sort((one, other) => one.column - other.column)
  }

  pen(lane, viewport) {
    const {scene} = this, size = typeSize(lane), gap = 1.9 * size, width = lane.width / this.facets.length
    const policy = scene.policyTitle || scene.withBest ? Math.min(0.2 + 0.08 * scene.actions, 0.8) : 0
    const shares = Object.entries({values: 1, strip: 0, policy, path: scene.withPaths ? 0.3 : 0}).filter(([role, share]) => share || role == "strip")
    const unit = Math.max(lane.height - gap * shares.length - (STRIP + 2.6) * size, 1) / shares.reduce((sum, [, share]) => sum + share, 0)
    const panels = this.facets.flatMap((_, facet) => {
      let bottom = lane.top
      return shares.map(([role, share]) => {
        const box = {left: lane.left + facet * width + 3.6 * size, width: width - 4.4 * size, top: bottom + gap, height: unit * share || STRIP * size}
        bottom = box.top + box.height
        return new Panel(role, facet, box, this.extent, viewport)
      })
    })
    return {...lane, panels}
  }

  hasWriting() {
    return false
  }

  // In the policy's panel, each action has a row.
  actionBox(panel, column, action, least = 1) {
    const down = panel.height / this.scene.actions, width = Math.max(panel.across, least), height = Math.max(down, least)
    return {left: panel.x(column) - width / 2, top: panel.top + panel.height - (action + 0.5) * down - height / 2, width, height}
  }

  drawGround(pen, shading, scale) {
    const {scene} = this, size = typeSize(pen), [codes, wedges] = [shading.codes, shading.wedges].map(bytes)
    const policy = `${scene.policyTitle || "Truly best"}: ${scene.actionLabel}${wedges.length ? `, over ${scale.title}` : ""}`
    const titles = {values: "Value", strip: scale.title.replace(" Q", " value"), policy, path: "Latest path, downward"}
    for (const [index, panel] of pen.panels.entries()) {
      drawTitle(pen, [panel.role == "values" && this.facets[panel.facet], titles[panel.role]].filter(Boolean).join(" · "), panel)
      paint(pen, rectangle(panel), {stroke: pen.colours.lines})
      if (panel.role == "values") drawLevels(pen, panel, shading.ticks)
      if (pen.panels[index + 1]?.facet != panel.facet) this.drawColumnTicks(pen, panel)
      if (panel.role != "policy") continue
      for (const [action, name] of spacedLabels(scene.actionNames, panel.height / scene.actions, 1.2 * size)) {
        const {top, height} = this.actionBox(panel, 0, action)
        faintly(pen, name, panel.left - 4, top + height / 2, {align: "right", most: 3.2 * size})
      }
    }
    this.eachPanel(pen, (panel, places) => {
      if (panel.role == "values") this.drawLines(pen, panel, places, shading)
      for (const {cell, column} of panel.role == "strip" ? places : []) fill(pen, panel.cell(column, 0), scale.palette[codes[cell]])
      for (const {cell, column} of panel.role == "policy" && wedges.length ? places : []) {
        for (let action = 0; action < scene.actions; action++) {
          const {left, width} = panel.cell(column, 0), box = this.actionBox(panel, column, action)
          fill(pen, {left, width, top: Math.floor(box.top), height: Math.ceil(box.height)}, scale.palette[wedges[cell * scene.actions + action]])
        }
      }
    })
  }

  drawLines(pen, panel, places, shading) {
    for (const name of ["learned", "true"]) {
      const points = places.map(({cell, column}) => (
        shading[name][cell] == null ? null : [panel.x(column), panel.top + (1 - shading[name][cell]) * panel.height]
      ))
      drawValueLine(pen, polyline(points), name == "true")
      if (name == "learned" && panel.across >= 10) {
        for (const point of points) if (point) paint(pen, disc(...point, 2.5 * pen.emphasis), {fill: pen.colours.ink})
      }
    }
  }

  drawMarks(pen, picture, shading) {
    const {colours} = pen
    this.eachPanel(pen, (panel, places) => {
      if (panel.role == "path") return this.drawPath(pen, panel, picture.paths.at(-1) ?? [])
      if (panel.role != "strip") this.drawLights(pen, panel, picture)
      if (panel.role == "policy") this.drawPolicy(pen, panel, places, picture)
      for (const box of panel.role == "strip" ? picture.mistakes.map((cell) => this.boxOf(panel, cell)) : []) {
        const side = Math.min(box?.width, box?.height), corner = box && `M${box.left + box.width} ${box.top}v${box.height}l${-side} ${-box.height}z`
        if (box) paint(pen, new Path2D(corner), {fill: colours.end})
      }
    })
    const cell = this.agentOf(picture), place = this.places[cell]
    const panel = pen.panels.find((each) => each.role == "values" && each.facet == place?.facet)
    if (!panel) return
    const y = panel.top + (1 - (shading?.learned[cell] ?? 0)) * panel.height, wider = {...panel, top: pen.top, height: pen.height}
    clipped(pen, wider, () => paint(pen, disc(panel.x(place.column), y, 7 * pen.emphasis), {stroke: colours.end, width: 2.5}))
  }

  drawPolicy(pen, panel, places, picture) {
    const {context, colours} = pen, {actions} = this.scene, [codes, best] = [picture.arrows, picture.best].map(bytes)
    const side = Math.min(Math.max(0.7 * Math.min(panel.across, panel.height / actions), 2.5), 8 * pen.emphasis)
    for (const {cell, column} of places) {
      const mark = (action, length, colour) => {
        const {top, height} = this.actionBox(panel, column, action)
        fill(pen, {left: panel.x(column) - length / 2, top: top + (height - length) / 2, width: length, height: length}, colour)
      }
      context.globalAlpha = 0.55
      for (let action = 0; action < actions; action++) if (best[cell * actions + action]) mark(action, side + 4, colours.best)
      for (const [action, strength] of this.chosen(picture, codes, cell)) {
        context.globalAlpha = 0.2 + 0.8 * strength
        mark(action, side, colours.ink)
      }
    }
    context.globalAlpha = 1
  }

  drawPath(pen, panel, path) {
    const down = panel.height / Math.max(path.length, LEAST_STEPS), colour = pen.colours.path
    const points = path.map((cell, time) => (
      this.places[cell]?.facet == panel.facet ? [panel.x(this.places[cell].column), panel.top + (time + 0.5) * down] : null
    ))
    paint(pen, polyline(points), {stroke: colour, width: 1.5, alpha: 0.7})
    for (const point of points) if (point) paint(pen, disc(...point, 2 * pen.emphasis), {fill: colour})
  }
}
