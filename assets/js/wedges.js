// A cell cut into a wedge for each action, which lies the way that the action leads.

import {rectangle} from "./shapes.js"

const MIDDLE = 0.36
const WEDGES_PX = 22 // smaller cells have the one colour of their value
const TURN = 2 * Math.PI, CORNERS = [1, 3, 5, 7].map((eighths) => eighths * TURN / 8)

const turned = (from, to) => ((to - from) % TURN + TURN) % TURN

// About the cell's centre. Each wedge reaches halfway round to its neighbours.
// An action that goes nowhere has the middle, or the whole cell if it is the only one.
function wedgePaths({across, down}, moves) {
  const angles = moves.map(([dx, dy]) => (dx || dy ? Math.atan2(dy, dx) : null))
  const paths = angles.map((angle, action) => {
    if (angle == null) {
      const share = moves.length == 1 ? 1 : MIDDLE
      return rectangle({left: -share * across / 2, top: -share * down / 2, width: share * across, height: share * down})
    }
    const gaps = angles.filter((each, other) => other != action && each != null).map((other) => turned(angle, other))
    const from = angle - (TURN - Math.max(0, ...gaps)) / 2, to = angle + Math.min(TURN, ...gaps) / 2
    const corners = CORNERS.map((corner) => from + turned(from, corner)).filter((corner) => corner < to)
    const path = new Path2D("M0 0")
    for (const each of [from, ...corners.sort((one, other) => one - other), to]) {
      const [x, y] = [Math.cos(each), Math.sin(each)], toEdge = 2 * Math.max(Math.abs(x), Math.abs(y))
      path.lineTo(across * x / toEdge, down * y / toEdge)
    }
    return path
  })
  return [...paths.entries()].sort(([one], [other]) => (angles[one] == null) - (angles[other] == null))
}

export function drawWedges(pen, scene, codes, palette) {
  if (pen.size < WEDGES_PX) return
  const {context} = pen, usual = wedgePaths(pen, scene.moves)
  Object.assign(context, {strokeStyle: pen.colours.lines, lineWidth: 0.7 * pen.emphasis})
  for (const cell of pen.visible) {
    context.save()
    context.translate(pen.x(cell), pen.y(cell))
    for (const [action, path] of (cell in scene.ownMoves ? wedgePaths(pen, scene.ownMoves[cell]) : usual)) {
      const colour = palette[codes[cell * scene.actions + action]]
      if (!colour) continue
      context.fillStyle = colour
      context.fill(path)
      context.stroke(path)
    }
    context.restore()
  }
}
