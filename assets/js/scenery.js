// The ground: each cell's colour, and what stands in the world.

import {decode} from "./dom.js"
import {clearOfNumbers} from "./numbers.js"
import {addShape, box, circle, FOUR_ARROWS_PX, ONE_ARROW_PX, paint} from "./pen.js"
import {drawWedges} from "./wedges.js"

// By their numbers in tdcore's `Cell`. Small cells are just coloured in.
const KINDS = {
  1: {name: "wall", colour: "wall", draw: () => {}},
  3: {name: "hole", colour: "hole", draw: drawHole},
  4: {name: "cliff", colour: "wall", draw: drawCliff},
  5: {name: "exit", colour: "wall", draw: drawExit},
}

export function drawHole(pen, cell) {
  paint(pen, circle(pen, cell, 0.33 * pen.size), {stroke: pen.colours.wall, width: 2, fill: pen.colours.hole})
}

export function drawCliff(pen, cell) {
  const path = new Path2D(), teeth = [[-0.3, -0.42], [0.25, -0.2], [-0.1, 0], [0.32, 0.2], [-0.3, 0.42]]
  addShape(path, pen.x(cell), pen.y(cell), [0, -1], pen.size, teeth)
  paint(pen, path, {fill: pen.colours.wall})
}

export function drawExit(pen, cell) {
  const square = {...pen, across: pen.size, down: pen.size}
  paint(pen, box(square, cell, 0.5), {stroke: pen.colours.wall, width: 2})
  paint(pen, box(square, cell, 0.28), {fill: pen.colours.wall})
}

export function drawWind(pen, cell, strength) {
  const path = new Path2D(), unit = 0.08 * pen.size, count = Math.min(strength, 4)
  for (let gust = 0; gust < count; gust++) {
    const x = pen.x(cell) + 0.32 * pen.size, y = pen.y(cell) + 0.43 * pen.size - 1.2 * gust * unit
    path.addPath(new Path2D(`M${x - 1.4 * unit} ${y}l${1.4 * unit} ${-1.2 * unit}l${1.4 * unit} ${1.2 * unit}`))
  }
  paint(pen, path, {stroke: "#0072b2", width: 1.6})
}

function drawJump(pen, from, to) {
  const x = pen.x(from) + 0.25 * pen.size, top = pen.y(from) + 0.3 * pen.size, end = pen.y(to) - 0.3 * pen.size
  const line = new Path2D(`M${x} ${top}Q${x + 0.45 * pen.size} ${(top + end) / 2} ${x} ${end}`), head = new Path2D()
  addShape(head, x, end, [-0.3, 1], pen.size, [[0.06, 0], [-0.1, 0.06], [-0.1, -0.06]])
  paint(pen, line, {stroke: pen.colours.greedy, width: 2})
  paint(pen, head, {fill: pen.colours.greedy})
}

// One pixel a cell, stretched.
function drawShades(pen, scene, codes, palette) {
  const image = new ImageData(scene.width, scene.height), pixels = new DataView(image.data.buffer)
  const packed = (hex) => parseInt(`${hex.trim().slice(1, 7)}ff`, 16), shades = palette.map(packed)
  const solid = []
  for (const [kind, {name, colour}] of Object.entries(KINDS)) {
    if (name == "wall" || pen.size < ONE_ARROW_PX) solid[kind] = packed(pen.colours[colour])
  }
  for (let cell = 0; cell < scene.kinds.length; cell++) {
    pixels.setUint32(4 * cell, solid[scene.kinds[cell]] ?? shades[codes[cell]] ?? 0)
  }
  const small = new OffscreenCanvas(scene.width, scene.height)
  small.getContext("2d").putImageData(image, 0, 0)
  pen.context.imageSmoothingEnabled = false
  const [left, top] = [pen.x(0) - pen.across / 2, pen.y(0) - pen.down / 2]
  pen.context.drawImage(small, left, top, scene.width * pen.across, scene.height * pen.down)
}

function drawLines(pen) {
  const {context, visible} = pen, width = Math.round(pen.emphasis)
  context.fillStyle = pen.colours.lines
  for (let x = pen.x(visible[0]) + pen.across / 2; x < pen.left + pen.width - 1; x += pen.across) {
    context.fillRect(Math.round(x), pen.top, width, pen.height)
  }
  for (let y = pen.y(visible[0]) + pen.down / 2; y < pen.top + pen.height - 1; y += pen.down) {
    context.fillRect(pen.left, Math.round(y), pen.width, width)
  }
}

export function drawGround(pen, scene, shading, palette) {
  drawShades(pen, scene, decode(shading.codes, Uint8Array), palette)
  if (shading.wedges) drawWedges(pen, scene, decode(shading.wedges, Uint8Array), palette)
  if (pen.size >= FOUR_ARROWS_PX) drawLines(pen)
  if (pen.size < ONE_ARROW_PX) return

  const clear = shading.wedges ? pen : clearOfNumbers(pen, shading)
  for (const cell of pen.visible) {
    KINDS[scene.kinds[cell]]?.draw(clear, cell)
    const wind = scene.wind[cell % scene.width]
    if (wind && !scene.kinds[cell]) drawWind(pen, cell, wind)
  }
  for (const [from, to] of scene.jumps) drawJump(pen, from, to)
  pen.context.fillStyle = pen.colours.wall
  for (const cell of scene.fences) {
    pen.context.fillRect(pen.x(cell) + pen.across / 2 - 3 * pen.emphasis, pen.y(cell) - pen.down / 2, 6 * pen.emphasis, pen.down)
  }
}
