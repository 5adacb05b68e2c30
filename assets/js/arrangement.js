// Chooses where the open tab goes, beside the grid or below it. Sizes are in pixels at emphasis 1.

const AROUND_GRID = {width: 110, height: 165} // the buttons, axes, colour bar, timeline and legend
const THINNEST_GRID = 130
const TOOLBAR_WIDTH = 690 // in one row, with its icons
const SIDE_WIDTH = {plots: 255, words: 290}
const PLOTS_HEIGHT = 205
const PHONE = {width: 600, around: 290, glimpse: 170, leastStage: 420}
const MARGINS = {width: 30, height: 10} // at any emphasis
const PORTRAIT = 0.85
const CLEAR_GAIN = 1.12 // in the cells' size, for which plots give up their usual place

// The size of the grids, in whichever number of columns gives them the largest cells.
function fitted({columns, rows, grids}, width, height) {
  const ways = Array.from({length: grids}, (_, index) => {
    const across = columns * (index + 1), down = rows * Math.ceil(grids / (index + 1))
    const cell = Math.min(width / across, height / down)
    return {cell, width: cell * across, height: cell * down}
  })
  return ways.reduce((best, each) => (each.cell > best.cell ? each : best))
}

function beside({width, height}, needs) {
  const least = needs.wordy ? Math.max(SIDE_WIDTH.words, 0.36 * width) : Math.max(SIDE_WIDTH.plots, 0.28 * width)
  const most = width - Math.min(least, 0.38 * width)
  const grid = fitted(needs, most - AROUND_GRID.width, height - AROUND_GRID.height)
  return {name: "beside", cell: grid.cell, stage: Math.min(Math.max(grid.width + AROUND_GRID.width, TOOLBAR_WIDTH), most)}
}

function stacked(name, width, most, around, needs) {
  const grid = fitted(needs, width - 14, most - around)
  return {name, cell: grid.cell, stage: Math.min(Math.max(grid.height, THINNEST_GRID) + around, most)}
}

function below({width, height}, needs) {
  const tab = Math.max(PLOTS_HEIGHT, (needs.wordy ? 0.38 : 0.28) * height)
  return {...stacked("below", width, height - tab, AROUND_GRID.height + 30, needs), side: tab}
}

// The page scrolls, but the start of the tab is in view from the first.
function scrolling({width, height}, needs) {
  const most = Math.max(height - PHONE.glimpse * (needs.wordy ? 1.35 : 1), PHONE.leastStage)
  return stacked("scrolling", width, most, PHONE.around, needs)
}

function choose(room, needs) {
  if (room.width < PHONE.width && room.width < room.height) return scrolling(room, needs)
  const [usual, other] = [beside(room, needs), below(room, needs)]
  if (room.width < PORTRAIT * room.height) return other
  return !needs.wordy && !needs.with_maps && other.cell > CLEAR_GAIN * usual.cell ? other : usual
}

// `stage` is the width of the grid's box if the tab is beside it, and otherwise the height.
// `side` is the least height of a tab that is below.
export function arrangement({width, height}, needs, emphasis) {
  const room = {width: (width - MARGINS.width) / emphasis, height: (height - MARGINS.height) / emphasis}
  const {name, stage, side = 0} = choose(room, needs)
  return {name, stage: Math.round(stage * emphasis), side: Math.round(side * emphasis)}
}
