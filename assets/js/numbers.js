// The numbers and letters in the cells. They lie above every mark, and the marks make way for them.

import {print} from "./pen.js"

const NUMBERS_PX = 30, REWARDS_PX = 22, WEDGE_NUMBERS_PX = 48 // the smallest cells that have them
const SMALLEST_TYPE_PX = 8
const WEDGE_TYPE_WIDTHS = 2.7 // a wedge's number is at most this many times as wide as it is high

function typeSize({size, emphasis}) {
  return Math.max(Math.min(0.27 * size, (6 + 0.12 * size) * emphasis), SMALLEST_TYPE_PX)
}

export function numbersFit(pen, shading) {
  return Boolean(shading?.numbers) && pen.size >= (shading.wedges ? WEDGE_NUMBERS_PX : NUMBERS_PX)
}

// The pen for the marks: below a cell's number, or in the middle of its wedges' numbers.
export function clearOfNumbers(pen, shading) {
  if (!numbersFit(pen, shading)) return pen
  if (shading.wedges) return {...pen, size: 0.3 * pen.size, oneArrow: true}
  const band = 1.05 * typeSize(pen)
  return {...pen, size: Math.min(pen.across, pen.down - band), y: (cell) => pen.y(cell) + band / 2}
}

// Where each action's number goes, and the largest type in which no two of them meet.
function wedgePlaces(pen, moves) {
  const places = moves.map(([dx, dy]) => {
    const toEdge = Math.max(Math.abs(dx), Math.abs(dy)) || 1
    const offThePath = dy ? 0 : 0.13 * Math.sign(dx) // and clear of the next cell's number
    return [0.3 * pen.across * dx / toEdge, (0.38 * dy / toEdge + offThePath) * pen.down]
  })
  const apart = places.flatMap(([x, y], index) => places.slice(0, index).map(
    (other) => Math.max(Math.abs(x - other[0]) / (WEDGE_TYPE_WIDTHS + 0.2), Math.abs(y - other[1]) / 1.1),
  ))
  return {places, size: Math.min(pen.size / 6, typeSize(pen), ...apart)}
}

function drawWedgeNumbers(pen, scene, numbers, style) {
  const usual = wedgePlaces(pen, scene.moves)
  for (const cell of pen.visible) {
    const {places, size} = cell in scene.ownMoves ? wedgePlaces(pen, scene.ownMoves[cell]) : usual
    if (size < SMALLEST_TYPE_PX) continue
    const most = Math.min(WEDGE_TYPE_WIDTHS * size, 0.39 * pen.across)
    for (const [action, [x, y]] of places.entries()) {
      const text = numbers[cell * scene.actions + action]
      if (text) print(pen, text, pen.x(cell) + x, pen.y(cell) + y, {...style, size, most})
    }
  }
}

export function hasWriting(pen) {
  return pen.size >= REWARDS_PX
}

export function drawNumbers(pen, scene, shading) {
  const size = typeSize(pen), fit = numbersFit(pen, shading), wedged = fit && shading.wedges
  const style = {size, fill: pen.colours.ink, halo: pen.colours.halo}
  if (wedged) drawWedgeNumbers(pen, scene, shading.numbers, style)
  const corner = {...style, align: "left", most: pen.across - 4}
  for (const cell of pen.visible) {
    const left = pen.x(cell) - pen.across / 2 + 2, rise = pen.down / 2 - 0.5 * size - 2
    const number = fit && !wedged && shading.numbers[cell], reward = scene.rewards[cell]
    if (number || reward) print(pen, number || reward, left, pen.y(cell) - rise, {...corner, bold: !number})
    if (cell in scene.labels) print(pen, scene.labels[cell], left + 1, pen.y(cell) + (wedged ? -rise : rise), {...corner, bold: true})
  }
}
