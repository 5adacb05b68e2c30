// Paints states as circles, their actions as dots, and each outcome as an arrow with its p and r.

import {layOutGraph} from "./graph_layout.js"
import {GREEDY, LONGEST} from "./marks.js"
import {bytes, LIT_EDGE, litCells, Painter} from "./painter.js"
import {paint, print} from "./pen.js"
import {arrowhead, dashed, disc, holds, rectangle} from "./shapes.js"

const REACH_PX = 8 // beyond a node's edge, for the pointer

export function outlineOf({x, y, radius, ends}, more = 0) {
  const half = 0.88 * radius + more
  return ends ? rectangle({left: x - half, top: y - half, width: 2 * half, height: 2 * half}) : disc(x, y, radius + more)
}

export function drawEdge(pen, {path, tip, heading}, colour, width) {
  paint(pen, path, {stroke: colour, width})
  paint(pen, arrowhead(tip.x, tip.y, heading, (6 + 2 * width) * pen.emphasis), {fill: colour})
}

export function drawBestRing(pen, path) {
  dashed(pen, path, {stroke: pen.colours.best, width: 2.5})
}

export class GraphPainter extends Painter {
  label = "A graph of the states, their actions and the outcomes of those"
  extent = [24, 24]

  pen(lane, viewport) {
    return {...lane, ...layOutGraph(this.scene, lane, viewport)}
  }

  stops(pen) {
    return [...pen.nodes.values()].filter(({x, y}) => holds(pen, x, y))
  }

  cellAt(pen, x, y) {
    const gap = (node) => Math.hypot(node.x - x, node.y - y) - node.radius
    const nearest = [...pen.nodes.values()].reduce((best, each) => (gap(each) < gap(best) ? each : best))
    return gap(nearest) <= REACH_PX ? nearest.cell : null
  }

  lacks(pen) {
    return pen.crowded ? "all labels" : ""
  }

  drawGround(pen, shading, scale) {
    const {faint, halo, wall} = pen.colours, codes = bytes(shading.codes)
    for (const link of pen.links) paint(pen, link.path, {stroke: faint, alpha: 0.6})
    for (const edge of pen.edges) drawEdge(pen, edge, faint, 1)
    for (const node of pen.nodes.values()) {
      paint(pen, outlineOf(node), {stroke: wall, width: 3, fill: scale.palette[codes[node.cell]] ?? halo})
    }
  }

  drawMarks(pen, picture) {
    const {scene} = this, {colours, nodes, emphasis} = pen
    const ring = (cell, gap, style) => nodes.has(cell) && paint(pen, outlineOf(nodes.get(cell), gap * emphasis), style)
    for (const [cell, alpha] of litCells(picture)) {
      ring(cell, 5, {fill: colours.goal, alpha})
      ring(cell, 5, {stroke: LIT_EDGE, width: 1.5})
    }
    const codes = bytes(picture.arrows), best = bytes(picture.best)
    for (const {cell, path} of pen.links) {
      const code = codes[cell - scene.states]
      if (picture.byChance && code) paint(pen, path, {stroke: colours.ink, width: 1 + 4 * (code & LONGEST) / LONGEST})
      else if (code & GREEDY) paint(pen, path, {stroke: colours.ink, width: 4.5})
      if (best[cell - scene.states]) drawBestRing(pen, outlineOf(nodes.get(cell), 4 * emphasis))
    }
    const taken = pen.edges.find((edge) => edge.outcome == picture.taken)
    if (taken) {
      drawEdge(pen, taken, colours.path, 3)
      const link = pen.links.find((each) => each.cell == taken.from)
      if (link) paint(pen, link.path, {stroke: colours.path, width: 2.5})
    }
    const badge = (cell, side, draw) => {
      const {x, y, radius} = nodes.get(cell) ?? {}, size = Math.max(0.22 * radius, 3.5)
      if (radius) draw(x + side * 0.75 * radius, y - 0.75 * radius, size)
    }
    ring(picture.agent, 3.5, {stroke: colours.end, width: 3.5})
    for (const cell of scene.starts) {
      badge(cell, -1, (...place) => paint(pen, disc(...place), {stroke: colours.halo, width: 2, fill: colours.start}))
    }
    for (const cell of picture.mistakes) {
      badge(cell, 1, (x, y, size) => paint(
        pen, new Path2D(`M${x - size} ${y - size}h${2.4 * size}v${2.4 * size}z`), {stroke: colours.halo, width: 2, fill: colours.end},
      ))
    }
  }

  drawOutlines(pen, cells) {
    for (const cell of cells.filter((each) => pen.nodes.has(each))) {
      paint(pen, outlineOf(pen.nodes.get(cell), 8 * pen.emphasis), {stroke: pen.colours.ink, width: 2})
    }
  }

  drawNumbers(pen, shading) {
    const {ink, faint, halo} = pen.colours
    for (const {words} of pen.edges.filter((edge) => edge.words)) {
      const {x, y, width, height, text, size} = words
      paint(pen, rectangle({left: x - width / 2, top: y - height / 2, width, height}), {fill: halo, alpha: 0.85})
      print(pen, text, x, y, {size, fill: faint})
    }
    for (const {words, cell, owner} of pen.nodes.values()) {
      if (!words) continue
      const {x, y, text, size} = words, number = shading?.numbers[cell], rise = number ? 0.55 * size : 0
      print(pen, text, x, y - rise, {size, fill: ink, halo, bold: owner == null})
      if (number) print(pen, number, x, y + rise, {size: 0.92 * size, fill: ink, halo})
    }
  }
}
