// The grid's legend is drawn by the grid's own functions, on cells of its own.

import {drawBound, drawPull, drawTrueMean} from "./bars_painter.js"
import {clearedContext, element} from "./dom.js"
import {drawBestRing, drawEdge, outlineOf} from "./graph_painter.js"
import {drawValueLine} from "./line_painter.js"
import {drawArrows, drawChanged, drawDots, drawEnd, drawGoal, drawMistakes, drawPassenger, drawPaths, drawRoute, drawSlip, drawStart, GREEDY, LONGEST, TRIED} from "./marks.js"
import {box, paint} from "./pen.js"
import {drawCliff, drawExit, drawHole, drawWind} from "./scenery.js"
import {disc, polyline} from "./shapes.js"

const sideways = (pen) => ({...pen, x: (cell) => 20 * cell})
const moved = (pen, size, x, y) => ({...pen, size, x: () => x, y: () => y})

function legendArrow(pen, code) {
  const scale = pen.context.getTransform().a / devicePixelRatio // arrows are stamped without the transform
  drawArrows(moved(pen, 38 * scale, 0, 10 * scale), [code], {ownMoves: {}, moves: [[1, 0]], actions: 1}, [0])
}

function legendRoute(pen, best) {
  drawRoute({...pen, x: (cell) => 17 * cell + (best ? -4 : 4), y: () => (best ? 6 : 14)}, [0, 1], best)
}

const DASH = polyline([[1, 10], [19, 10]]), EDGE = {path: polyline([[1, 10], [16, 10]]), tip: {x: 20, y: 10}, heading: [1, 0]}
const link = (pen) => paint(pen, DASH, {stroke: pen.colours.ink, width: 4.5})
const node = (pen, path) => paint(pen, path, {stroke: pen.colours.wall, width: 3, fill: pen.colours.halo})
const light = (pen) => drawChanged({...pen, across: 17, down: 17}, [0], [255])

// Each name that an encoder in frames/ can ask for stands for one entry or more.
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
  changed: {"updated in this step": light},
  read: {"read in this backup": light},
  lastStep: {"latest step": (pen) => drawEdge(pen, EDGE, pen.colours.path, 3)},
  ending: {"ending": (pen) => node(pen, outlineOf({x: 10, y: 10, radius: 7, ends: true}))},
  actionNode: {"action": (pen) => node(pen, disc(10, 10, 4))},
  outcome: {"outcome (p: chance, r: reward)": (pen) => drawEdge(pen, EDGE, pen.colours.faint, 1)},
  greedyLink: {"greedy action": link},
  plannedLink: {"the policy's action": link},
  policyLink: {"the policy (thicker: likelier)": link},
  bestAction: {"a truly best action": (pen) => drawBestRing(pen, disc(10, 10, 7))},
  bestSquare: {"a truly best action": (pen) => paint(pen, box(pen, 0, 0.5), {fill: pen.colours.best, alpha: 0.55})},
  learnedLine: {"value so far": (pen) => drawValueLine(pen, DASH, false)},
  trueLine: {"true value": (pen) => drawValueLine(pen, DASH, true)},
  latestPath: {"latest path": (pen) => paint(pen, DASH, {stroke: pen.colours.path, width: 2})},
  estimate: {"estimate": (pen) => node(pen, box({...pen, across: 12}, 0, 0.7))},
  trueMean: {"true value": (pen) => drawTrueMean(pen, 10, 10, 9)},
  bound: {"upper bound": (pen) => drawBound(pen, 10, 18, 3, 5, false)},
  lastPull: {"latest reward": (pen) => drawPull(pen, 10, 10)},
  mistake: {"greedy action is not best": (pen) => drawMistakes({...moved(pen, 36, 6, 14), across: 22, down: 22}, [0])},
}

// A scene's `keys` are colours that stand for actions.
export function legendEntries({legend = [], keys = []}, colours, emphasis) {
  const swatches = keys.map(([fill, label]) => [label, (pen) => paint(pen, box(pen, 0, 0.7), {fill})])
  return [...legend.flatMap((name) => Object.entries(LEGEND[name])), ...swatches].map(([label, draw]) => {
    const canvas = element("canvas", ""), context = clearedContext(canvas, 20 * emphasis, 20 * emphasis)
    context.scale(emphasis, emphasis)
    draw({context, colours, emphasis: 1, size: 21, across: 21, down: 21, x: () => 10, y: () => 10})
    return element("span", "", canvas, label)
  })
}
