// Shapes and words that are placed in pixels, for the scenes that have no square cells.

import {addShape, paint, print} from "./pen.js"
import {TYPE_PX} from "./painter.js"

export function disc(x, y, radius) {
  const path = new Path2D()
  path.arc(x, y, Math.max(radius, 0), 0, 2 * Math.PI)
  return path
}

export function rectangle({left, top, width, height}) {
  const path = new Path2D()
  path.rect(left, top, width, height)
  return path
}

// Through points that are [x, y], with a gap at each null.
export function polyline(points) {
  const path = new Path2D()
  for (const [index, point] of points.entries()) if (point) path[points[index - 1] ? "lineTo" : "moveTo"](...point)
  return path
}

export function arrowhead(x, y, direction, size) {
  const path = new Path2D()
  addShape(path, x, y, direction, size, [[0, 0], [-1, 0.42], [-1, -0.42]])
  return path
}

export function dashed(pen, path, style) {
  pen.context.setLineDash([4 * pen.emphasis, 2.5 * pen.emphasis])
  paint(pen, path, style)
  pen.context.setLineDash([])
}

export function holds({left, top, width, height}, x, y) {
  return x >= left && x < left + width && y >= top && y < top + height
}

export function clipped({context}, box, draw) {
  context.save()
  context.clip(rectangle(box))
  draw()
  context.restore()
}

const ruler = new OffscreenCanvas(1, 1).getContext("2d")

export function widthOf(text, size, bold = false) {
  ruler.font = `${bold ? "bold " : ""}${size}px sans-serif`
  return ruler.measureText(text).width
}

// Cut short with an ellipsis if it is wider than that.
export function shortened(text, size, most, bold = false) {
  if (widthOf(text, size, bold) <= most) return text
  const letters = [...text].slice(0, Math.max(Math.floor(most / (0.3 * size)), 1))
  while (letters.length > 1 && widthOf(`${letters.join("")}…`, size, bold) > most) letters.pop()
  return `${letters.join("")}…`
}

export function typeSize(pen) {
  return TYPE_PX * pen.emphasis
}

export function faintly(pen, text, x, y, style = {}) {
  print(pen, text, x, y, {size: typeSize(pen), fill: pen.colours.faint, ...style})
}

export function drawTitle(pen, text, {left, top, width}) {
  const size = typeSize(pen)
  faintly(pen, shortened(text, size, width, true), left, top - 0.75 * size, {fill: pen.colours.ink, bold: true, align: "left"})
}

// Labels and level lines for ticks that are [share of the way up, text].
export function drawLevels(pen, box, ticks) {
  const size = typeSize(pen)
  let last = Infinity
  for (const [share, text] of ticks) {
    const y = box.top + (1 - share) * box.height
    paint(pen, polyline([[box.left, y], [box.left + box.width, y]]), {stroke: pen.colours.lines})
    if (last - y < 1.1 * size) continue
    faintly(pen, text, box.left - 4, y, {align: "right", most: 3.2 * size})
    last = y
  }
}

// Which of evenly spaced labels to print: those with round numbers, if they are numbers.
export function spacedLabels(texts, step, needed) {
  const every = [1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 1000, 2000].find((count) => count * step >= needed) ?? 5000
  const round = texts.findIndex((text) => Number(text.replace("−", "-").replaceAll(",", "")) % every == 0)
  return [...texts.entries()].filter(([index]) => (index - Math.max(round, 0)) % every == 0)
}
