// The marks on the grid: what changes from one frame to the next.

import {decode} from "./dom.js"
import {addShape, box, circle, FOUR_ARROWS_PX, ONE_ARROW_PX, paint, print} from "./pen.js"

// An arrow's byte, as in frames/marks.py.
export const GREEDY = 128
export const TRIED = 64
export const LONGEST = 63

const LONE_ARROW = [[-0.32, 0.28], [0.42, 0], [-0.32, -0.28]]

function arrowShape(code, emphasis) {
  if (!(code & TRIED)) return [[0.26, 0.06], [0.38, 0], [0.26, -0.06]]
  const tip = 0.22 + 0.25 * (code & LONGEST) / LONGEST
  const [shaft, head, neck] = code & GREEDY ? [0.04 * emphasis, 0.12, tip - 0.19] : [0.018 * emphasis, 0.065, tip - 0.11]
  return [
    [0.06, shaft], [neck, shaft], [neck, head], [tip, 0], [neck, -head], [neck, -shaft], [0.06, -shaft],
  ]
}

// Each kind of arrow is drawn once and then stamped, which is far quicker than filling thousands.
const stamps = new Map()

function stamp(pen, code, move, lone) {
  const byCode = stamps.get(move) ?? stamps.set(move, []).get(move), key = code + 256 * lone
  if (!byCode[key]) {
    const side = Math.ceil(pen.size * devicePixelRatio), image = new OffscreenCanvas(side, side)
    const small = {context: image.getContext("2d"), emphasis: pen.emphasis}, path = new Path2D()
    const ink = pen.colours.ink, greedy = code & GREEDY, [dx, dy, letter] = move
    addShape(path, side / 2, side / 2, move, side, lone ? LONE_ARROW : arrowShape(code, pen.emphasis))
    if (letter) {
      const size = side * (greedy ? 0.3 : 0.14 + 0.08 * (code & LONGEST) / LONGEST)
      const alpha = greedy ? 1 : code & TRIED ? 0.6 : 0.25
      print(small, letter, side * (0.5 + 0.3 * dx), side * (0.5 + 0.3 * dy), {size, fill: ink, alpha, bold: greedy})
    } else if (code & TRIED) {
      paint(small, path, {fill: ink, alpha: greedy ? 1 : 0.5})
    } else {
      paint(small, path, {stroke: ink, width: (greedy ? 1.4 : 1) * devicePixelRatio, alpha: greedy ? 1 : 0.3})
    }
    byCode[key] = image.transferToImageBitmap()
  }
  return byCode[key]
}

export function drawArrows(pen, codes, scene, cells) {
  const lone = pen.oneArrow || pen.size < FOUR_ARROWS_PX, ratio = devicePixelRatio
  const style = `${pen.size} ${pen.emphasis} ${pen.colours.ink} ${ratio}`
  if (stamps.style != style || stamps.scene != scene) stamps.clear()
  Object.assign(stamps, {style, scene})
  pen.context.save()
  pen.context.resetTransform()
  for (const cell of cells) {
    const moves = scene.ownMoves[cell] ?? scene.moves
    for (let action = 0; action < moves.length; action++) {
      const code = codes[cell * scene.actions + action]
      if (!code || (lone && !(code & GREEDY))) continue
      const image = stamp(pen, code, moves[action], lone)
      const left = Math.round(pen.x(cell) * ratio - image.width / 2)
      pen.context.drawImage(image, left, Math.round(pen.y(cell) * ratio - image.height / 2))
      if (lone) break
    }
  }
  pen.context.restore()
}

// A segment is two cells. One that is longer than a move, as after a gust or a fall, is thin.
export function drawPaths(pen, segments, ages, count) {
  const {context} = pen, thick = Math.min(Math.max(0.75, pen.size * 0.13), 7) * Math.sqrt(pen.emphasis)
  context.fillStyle = context.strokeStyle = pen.colours.path
  let painting = -1
  for (let index = 0; index < ages.length; index++) {
    if (ages[index] != painting) {
      painting = ages[index]
      context.globalAlpha = painting == 0 ? 0.5 : 0.06 + 0.2 * (1 - painting / count)
    }
    const from = segments[2 * index], to = segments[2 * index + 1]
    const x = pen.x(from), y = pen.y(from), dx = pen.x(to) - x, dy = pen.y(to) - y
    const leap = Math.abs(dx) > 1.5 * pen.across || Math.abs(dy) > 1.5 * pen.down
    const half = leap ? Math.max(0.75, thick / 3) : thick
    if (dy == 0) context.fillRect(x, y - half, dx, 2 * half)
    else if (dx == 0) context.fillRect(x - half, y, 2 * half, dy)
    else {
      context.lineWidth = 2 * half
      context.stroke(new Path2D(`M${x} ${y}l${dx} ${dy}`))
    }
  }
  context.globalAlpha = 1
}

// The two routes run to either side of the cells' centres, so that neither hides the other.
export function drawRoute(pen, cells, best) {
  const path = new Path2D(), shift = (best ? 1 : -1) * Math.min(Math.max(1.5, 0.2 * pen.size), 12)
  for (const cell of cells) path.lineTo(pen.x(cell) + shift, pen.y(cell) + shift)
  const width = Math.min(Math.max(2, 0.08 * pen.size), 4), colour = pen.colours[best ? "best" : "greedy"]
  paint(pen, path, {stroke: pen.colours.halo, width: width + 2, alpha: 0.7})
  pen.context.setLineDash(best ? [2 * width * pen.emphasis, width * pen.emphasis] : [])
  paint(pen, path, {stroke: colour, width})
  pen.context.setLineDash([])
  const end = new Path2D()
  end.arc(pen.x(cells.at(-1)) + shift, pen.y(cells.at(-1)) + shift, 1.3 * width * pen.emphasis, 0, 2 * Math.PI)
  paint(pen, end, {fill: colour})
}

// A corner of each cell is folded over.
export function drawMistakes(pen, cells) {
  const {context} = pen, side = Math.max(0.36 * pen.size, Math.min(pen.size, 5))
  context.fillStyle = pen.colours.end
  for (const cell of cells) {
    const x = pen.x(cell) + pen.across / 2, y = pen.y(cell) - pen.down / 2
    if (pen.size < FOUR_ARROWS_PX) context.fillRect(x - side, y, side, side)
    else context.fill(new Path2D(`M${x} ${y}v${side}L${x - side} ${y}z`))
  }
}

// The move that was meant is a hollow arrow, and the one that happened a solid one.
export function drawSlip(pen, from, meant, to) {
  const x = pen.x(from), y = pen.y(from), happened = [pen.x(to) - x, pen.y(to) - y]
  const shape = [[0.05, 0.06], [0.28, 0.06], [0.28, 0.15], [0.47, 0], [0.28, -0.15], [0.28, -0.06], [0.05, -0.06]]
  for (const [move, fill] of [[meant, pen.colours.halo], [happened, pen.colours.end]]) {
    if (!move[0] && !move[1]) continue
    const path = new Path2D()
    addShape(path, x, y, move, Math.max(pen.size, 30), shape)
    paint(pen, path, {stroke: pen.colours.end, width: 3, fill})
  }
}

// The cells that the latest step changed.
export function drawChanged(pen, cells, strengths) {
  for (const [index, cell] of cells.entries()) {
    const alpha = 0.12 + 0.55 * strengths[index] / 255
    paint(pen, box(pen, cell, 0.92), {fill: pen.colours.goal, alpha})
    if (pen.size >= FOUR_ARROWS_PX) paint(pen, box(pen, cell, 0.92), {stroke: "#b8860b", width: 1.5})
  }
}

export function drawOutlines(pen, cells) {
  for (const cell of cells) paint(pen, box(pen, cell), {stroke: pen.colours.ink, width: 2.5})
}

export function drawPassenger(pen, cell) {
  const x = pen.x(cell) + 0.3 * pen.size, y = pen.y(cell) - 0.33 * pen.size, unit = 0.07 * pen.size
  const path = new Path2D()
  path.arc(x, y - unit, unit, 0, 2 * Math.PI)
  path.moveTo(x - 1.7 * unit, y + 2.2 * unit)
  path.arc(x, y + 2.2 * unit, 1.7 * unit, Math.PI, 0)
  paint(pen, path, {stroke: pen.colours.halo, width: 3, fill: pen.colours.greedy})
}

export function drawDots(pen, cells) {
  const radius = Math.min(Math.max(1.2, pen.size * 0.13), 7) * Math.sqrt(pen.emphasis)
  pen.context.fillStyle = pen.colours.path
  for (const cell of cells) {
    if (pen.size >= ONE_ARROW_PX) pen.context.fill(circle(pen, cell, radius))
    else pen.context.fillRect(pen.x(cell) - radius, pen.y(cell) - radius, 2 * radius, 2 * radius)
  }
}

export function drawGoal(pen, cell) {
  const points = Array.from({length: 10}, (_, corner) => {
    const radius = corner % 2 ? 0.15 : 0.36, angle = corner * Math.PI / 5
    return [radius * Math.cos(angle), radius * Math.sin(angle)]
  })
  const path = new Path2D()
  addShape(path, pen.x(cell), pen.y(cell), [0, -1], Math.min(Math.max(pen.size, 14), 64 * pen.emphasis), points)
  paint(pen, path, {stroke: "#16181d", width: 1.6, fill: pen.colours.goal})
}

// The two circles differ in size as well as colour, for those who cannot tell red from green.
export function drawStart(pen, cell) {
  const path = circle(pen, cell, Math.min(Math.max(4, pen.size * 0.2), 11 * pen.emphasis))
  paint(pen, path, {stroke: pen.colours.halo, width: 2, fill: pen.colours.start})
}

export function drawEnd(pen, cell, success) {
  const path = circle(pen, cell, Math.min(Math.max(7, pen.size * 0.41), 27 * pen.emphasis))
  const width = Math.min(Math.max(2, pen.size * 0.07), 4)
  paint(pen, path, {stroke: pen.colours.end, width, fill: success && pen.colours.end})
}

// What covers a whole cell is drawn with `whole`, and the rest with a pen that keeps off the numbers.
export function drawMarks(whole, pen, scene, picture) {
  if (picture.changed) drawChanged(whole, decode(picture.changed), decode(picture.strengths, Uint8Array))
  if (picture.mistakes) drawMistakes(whole, decode(picture.mistakes))
  drawPaths(pen, decode(picture.segments), decode(picture.ages, Uint8Array), picture.pathsShown)
  drawDots(pen, decode(picture.dots))
  if (picture.arrows && pen.size >= ONE_ARROW_PX) {
    drawArrows(pen, decode(picture.arrows, Uint8Array), scene, pen.visible)
  }
  // An ending has no wedges to keep off.
  const penIn = (cell) => (pen.oneArrow && scene.kinds[cell] ? whole : pen)
  if (picture.end != null) drawEnd(penIn(picture.end), picture.end, picture.success)
  // A goal that the agent can act in keeps its arrows in view.
  for (const goal of picture.goals) drawGoal(scene.kinds[goal] ? penIn(goal) : {...pen, size: 0.4 * pen.size}, goal)
  for (const start of scene.starts) drawStart(pen, start)
  if (picture.start != null && !scene.starts.includes(picture.start)) drawStart(pen, picture.start)
  if (picture.bestRoute) drawRoute(pen, decode(picture.bestRoute), true)
  if (picture.greedyRoute) drawRoute(pen, decode(picture.greedyRoute), false)
  if (picture.passenger != null) drawPassenger(pen, picture.passenger)
  if (picture.slip) drawSlip(pen, picture.slip.from, picture.slip.meant, picture.end)
}
