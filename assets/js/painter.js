// What the board asks of the painter of each kind of scene, and what most of them answer.
// Off a grid, the cells are the states and then the pairs, as in playback/lanes.py.

import {decode} from "./dom.js"

export class Painter {
  label = ""
  extent = [1, 1] // in things across and down, which says how far it can be zoomed
  stretch = 2 // how far it may depart from its proportions, to fill the room
  numbered = false // it has row and column numbers outside its lane

  constructor(scene) {
    this.scene = scene
  }

  // A lane has its box, the colours and the emphasis. The pen adds what follows from the viewport.
  pen(lane, viewport) { return lane }

  // The cells that the keyboard can reach, each with its x and y.
  stops(pen, shading) { return [] }

  cellAt(pen, x, y, shading) { return null }

  // The part of the lane that a zoom at this point magnifies.
  zoomedBox(pen, x, y) { return pen }

  // A point in the nearest cell that lies in that direction. With no cell, in the first.
  beside(pen, cell, dx, dy, shading) {
    const stops = this.stops(pen, shading), here = stops.find((each) => each.cell == cell)
    let best = here ?? stops[0] ?? {x: 0, y: 0}, least = Infinity
    for (const stop of here ? stops : []) {
      const [x, y] = [stop.x - here.x, stop.y - here.y], ahead = x * dx + y * dy
      const cost = ahead + 2 * Math.abs(x * dy - y * dx)
      if (ahead > 0.01 && cost < least) [best, least] = [stop, cost]
    }
    return [best.x, best.y]
  }

  anyArrowFits(pen) { return true }

  // What a closer look would add.
  lacks(pen, shading, arrowsOn) { return "" }

  hasWriting(pen) { return true }

  drawAround(pen) {}
  drawGround(pen, shading, scale) {}
  drawMarks(pen, picture, shading, scale) {}
  drawOutlines(pen, cells, shading) {}
  drawNumbers(pen, shading) {}
}

export const TYPE_PX = 11.5
export const LIT_EDGE = "#b8860b"

export function bytes(text) {
  return decode(text ?? "", Uint8Array)
}

// The cells that Inspect lights, each with the opacity of its light.
export function litCells(picture) {
  const strengths = bytes(picture.strengths)
  return [...decode(picture.changed ?? "", Uint32Array)].map((cell, index) => [cell, 0.2 + 0.55 * strengths[index] / 255])
}

// Moves a share of the whole into the part that is in view.
export function inView({from, span}, axis) {
  return (share) => (share - from[axis]) / span[axis]
}
