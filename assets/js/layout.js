// Shares out the room between the cells, the axes and the colour bar. Sizes are at emphasis 1.

const Y_AXIS_PX = 22, X_AXIS_PX = 17
const TITLE_PX = 20, GAP_PX = 10 // around each grid of a race
const BAR_BESIDE_PX = 72, BAR_BELOW_PX = 30
const BAR_LENGTH_PX = {beside: 130, below: 330} // at least, with its title
const THINNEST_PX = 110 // cells are square, unless the grid would be thinner than this

function attempt(room, {scene, numbered, stretch}, emphasis, columns, side) {
  const count = scene.titles.length || 1, rows = Math.ceil(count / columns), racing = count > 1
  const [left, above, gap, barWidth, barHeight] = [
    racing || !numbered ? 0 : Y_AXIS_PX, racing ? TITLE_PX : numbered ? X_AXIS_PX : 0, GAP_PX,
    side == "beside" ? BAR_BESIDE_PX : 0, side == "below" ? BAR_BELOW_PX : 0,
  ].map((size) => Math.round(size * emphasis))
  const widest = Math.max((room.width - left - barWidth - gap * (columns - 1)) / columns, 1)
  const tallest = Math.max((room.height - barHeight) / rows - above, 1)
  const cell = Math.min(widest / scene.width, tallest / scene.height)
  const laneWidth = Math.floor(Math.min(Math.max(stretch * cell * scene.width, THINNEST_PX), widest))
  const laneHeight = Math.floor(Math.min(Math.max(stretch * cell * scene.height, THINNEST_PX), tallest))
  const frame = {left, top: above, width: columns * (laneWidth + gap) - gap, height: rows * (laneHeight + above) - above}

  let width = left + frame.width + barWidth, height = above + frame.height + barHeight
  const length = Math.round(BAR_LENGTH_PX[side] * emphasis)
  if (side == "below") width = Math.max(width, Math.min(length, room.width))
  else height = Math.max(height, Math.min(length, room.height))
  if (side == "below") frame.left += Math.floor((width - left - frame.width) / 2)
  const bar = side == "below"
    ? {side, left: 0, top: height - barHeight, width, height: barHeight}
    : {side, left: width - barWidth, top: above, width: barWidth, height: height - above}
  const lanes = Array.from({length: count}, (_, lane) => ({
    left: lane % columns * (laneWidth + gap),
    top: Math.floor(lane / columns) * (laneHeight + above),
    width: laneWidth,
    height: laneHeight,
  }))
  return {cell, width, height, frame, bar, lanes}
}

// Whichever gives the largest cells. The lanes are placed within the frame, and the rest on the board.
export function arrange(room, painter, emphasis) {
  const columns = Array.from({length: painter.scene.titles.length || 1}, (_, index) => index + 1)
  return columns
    .flatMap((count) => ["beside", "below"].map((side) => attempt(room, painter, emphasis, count, side)))
    .reduce((best, each) => (each.cell > best.cell ? each : best))
}
