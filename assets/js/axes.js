// What stands around the cells: the row and column numbers, and the colour bar.

import {print} from "./pen.js"

const TYPE_PX = 11, BAR_PX = 9, LABEL_PX = 40

function everyNth(cellSize, needed) {
  return [1, 2, 5, 10, 20, 50].find((count) => count * cellSize >= needed) ?? 100
}

// The context's origin is the corner of the cells.
export function drawAxes(pen, scene) {
  const size = TYPE_PX * pen.emphasis, style = {size, fill: pen.colours.faint}
  const above = -0.65 * size, beside = -0.4 * size
  for (let x = 0; x < scene.width; x += everyNth(pen.across, 2.2 * size)) {
    const at = pen.x(x)
    if (at >= 0 && at <= pen.width - 0.3 * size * `${x}`.length) print(pen, `${x}`, at, above, style)
  }
  for (let y = 0; y < scene.height; y += everyNth(pen.down, 1.7 * size)) {
    const at = pen.y(y * scene.width)
    if (at >= 0 && at <= pen.height - size / 2) print(pen, `${y}`, beside, at, {...style, align: "right"})
  }
  print(pen, "y\\x", beside, -0.9 * size, {...style, align: "right", size: 0.9 * size})
}

// Gives each label's place along the bar, and leaves out those that would touch an earlier one.
function spaced(scale, length, extent) {
  const [first, last] = scale.ends, placed = []
  for (const [shade, text] of scale.ticks) {
    const tick = length * (shade - first) / (last - first), half = extent(text) / 2
    const at = Math.min(Math.max(tick, half), length - half)
    if (placed.every((other) => Math.abs(other.at - at) > other.half + half + 4)) placed.push({tick, at, half, text})
  }
  return placed
}

// From the context's origin to the right, with its ticks below.
function drawStrip({context, colours}, scale, length, thickness, labels) {
  const [first, last] = scale.ends
  for (let along = 0; along < length; along++) {
    context.fillStyle = scale.palette[Math.round(first + (last - first) * (along + 0.5) / length)]
    context.fillRect(along, 0, Math.min(2, length - along), thickness)
  }
  context.fillStyle = colours.faint
  for (const {tick} of labels) context.fillRect(Math.min(Math.round(tick), length - 1), thickness, 1, 3)
}

export function drawColourBar(pen, scale, {side, left, top, width, height}) {
  const {context, emphasis, colours} = pen, size = TYPE_PX * emphasis, thickness = Math.round(BAR_PX * emphasis)
  const style = {size, fill: colours.faint}, heading = {size: 1.1 * size, fill: colours.ink}
  context.save()
  if (side == "below") {
    context.font = `${size}px sans-serif`
    const titleWidth = Math.round(Math.min(1.1 * context.measureText(scale.title).width + size, 0.42 * width))
    const length = Math.min(width - titleWidth, Math.round(420 * emphasis))
    const labels = spaced(scale, length, (text) => context.measureText(text).width + size / 2)
    context.translate(left + Math.floor((width + titleWidth - length) / 2), top + Math.round(6 * emphasis))
    drawStrip(pen, scale, length, thickness, labels)
    for (const {at, text} of labels) print(pen, text, at, thickness + 3 + 0.6 * size, style)
    print(pen, scale.title, -0.7 * size, thickness / 2 + 1, {...heading, align: "right", most: titleWidth - 0.7 * size})
  } else {
    const labels = spaced(scale, height, () => size)
    context.translate(left + Math.round(6 * emphasis), top + height)
    for (const {at, text} of labels) {
      print(pen, text, thickness + 5, -at, {...style, align: "left", most: LABEL_PX * emphasis - 2})
    }
    context.rotate(-Math.PI / 2)
    drawStrip(pen, scale, height, thickness, labels)
    print(pen, scale.title, height / 2, width - 6 * emphasis - 0.6 * size, {...heading, most: height})
  }
  context.restore()
}
