// The grid's legend is drawn by the grid's own functions, on cells of its own.

import {clearedContext, element} from "./dom.js"
import {drawArrows, drawChanged, drawDots, drawEnd, drawGoal, drawMistakes, drawPassenger, drawPaths, drawRoute, drawSlip, drawStart, GREEDY, LONGEST, TRIED} from "./marks.js"
import {box, paint} from "./pen.js"
import {drawCliff, drawExit, drawHole, drawWind} from "./scenery.js"

const sideways = (pen) => ({...pen, x: (cell) => 20 * cell})
const moved = (pen, size, x, y) => ({...pen, size, x: () => x, y: () => y})

function legendArrow(pen, code) {
  const scale = pen.context.getTransform().a / devicePixelRatio // arrows are stamped without the transform
  drawArrows(moved(pen, 38 * scale, 0, 10 * scale), [code], {ownMoves: {}, moves: [[1, 0]], actions: 1}, [0])
}

function legendRoute(pen, best) {
  drawRoute({...pen, x: (cell) => 17 * cell + (best ? -4 : 4), y: () => (best ? 6 : 14)}, [0, 1], best)
}

// Each name that frames/marks.py can ask for stands for one entry or more.
const LEGEND = {
  start: {"start": (pen) => drawStart(pen, 0)},
  agent: {"agent": (pen) => drawEnd(pen, 0, false)},
  success: {"success": (pen) => drawEnd(pen, 0, true)},
  goal: {"goal": (pen) => drawGoal(pen, 0)},
  passenger: {"passenger": (pen) => drawPassenger(moved(pen, 56, -7, 28), 0)},
  wall: {"wall": (pen) => paint(pen, box(pen, 0, 0.7), {fill: pen.colours.wall})},
  hole: {"hole": (pen) => drawHole(pen, 0)},
  cliff: {"cliff": (pen) => drawCliff(pen, 0)},
  exit: {"other ending": (pen) => drawExit({...pen, size: 28}, 0)},
  wind: {"wind (one mark a cell)": (pen) => drawWind(moved(pen, 50, -6, -6), 0, 2)},
  paths: {
    "latest path": (pen) => { drawPaths(sideways(pen), [0, 1], [0], 5); drawDots(pen, [0]) },
    "older paths": (pen) => drawPaths(sideways(pen), [0, 1], [1], 5),
  },
  slip: {
    "meant": (pen) => drawSlip(moved(pen, 36, 0, 10), 0, [1, 0], 0),
    "slipped": (pen) => drawSlip({...sideways(pen), size: 36}, 0, [0, 0], 1),
  },
  greedy: {"greedy action": (pen) => legendArrow(pen, GREEDY + TRIED + LONGEST)},
  planned: {"the policy's action": (pen) => legendArrow(pen, GREEDY + TRIED + LONGEST)},
  others: {"others (longer: higher Q)": (pen) => legendArrow(pen, TRIED + LONGEST)},
  untried: {"untried": (pen) => legendArrow(pen, GREEDY + 1)},
  policy: {"the policy (longer: likelier)": (pen) => legendArrow(pen, TRIED + LONGEST)},
  greedyRoute: {"greedy route": (pen) => legendRoute(pen, false)},
  bestRoute: {"a best route": (pen) => legendRoute(pen, true)},
  changed: {"updated in this step": (pen) => drawChanged({...pen, across: 17, down: 17}, [0], [255])},
  mistake: {"greedy action is not best": (pen) => drawMistakes({...moved(pen, 36, 6, 14), across: 22, down: 22}, [0])},
}

export function legendEntries(names, colours, emphasis) {
  return names.flatMap((name) => Object.entries(LEGEND[name])).map(([label, draw]) => {
    const canvas = element("canvas", ""), context = clearedContext(canvas, 20 * emphasis, 20 * emphasis)
    context.scale(emphasis, emphasis)
    draw({context, colours, emphasis: 1, size: 21, across: 21, down: 21, x: () => 10, y: () => 10})
    return element("span", "", canvas, label)
  })
}
