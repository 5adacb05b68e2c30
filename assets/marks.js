// The marks on the grid. A `pen` holds the context, the colours, the size of a cell in pixels,
// and x(cell) and y(cell), the cell's centre.

const GREEDY = 128, TRIED = 64, LONGEST = 63 // an arrow's byte, as in frames.py
const FOUR_ARROWS_PX = 20, ONE_ARROW_PX = 7

function paint(pen, path, {fill, stroke, width = 1, alpha = 1}) {
  const {context} = pen
  context.globalAlpha = alpha
  if (stroke) {
    context.strokeStyle = stroke
    context.lineWidth = width
    context.stroke(path)
  }
  if (fill) {
    context.fillStyle = fill
    context.fill(path)
  }
  context.globalAlpha = 1
}

// Adds a polygon whose points are [along, across] the direction (dx, dy).
function addShape(path, x, y, [dx, dy], scale, points) {
  const unit = scale / Math.hypot(dx, dy)
  for (const [index, [along, across]] of [...points, points[0]].entries()) {
    const px = x + unit * (along * dx - across * dy), py = y + unit * (along * dy + across * dx)
    if (index == 0) path.moveTo(px, py)
    else path.lineTo(px, py)
  }
}

function arrowShape(code) {
  if (!(code & TRIED)) return [[0.26, 0.06], [0.38, 0], [0.26, -0.06]]
  const tip = 0.22 + 0.25 * (code & LONGEST) / LONGEST
  const [shaft, head, neck] = code & GREEDY ? [0.04, 0.12, tip - 0.19] : [0.018, 0.065, tip - 0.11]
  return [
    [0.06, shaft], [neck, shaft], [neck, head], [tip, 0], [neck, -head], [neck, -shaft], [0.06, -shaft],
  ]
}

// Each kind of arrow is drawn once and then stamped, which is far quicker than filling thousands.
const stamps = new Map()

function stamp(pen, code, move, lone) {
  const key = code + 256 * (move[0] + 1 + 3 * (move[1] + 1)) + 4096 * lone
  if (!stamps.has(key)) {
    const side = Math.ceil(pen.size * devicePixelRatio), image = new OffscreenCanvas(side, side)
    const small = {context: image.getContext("2d")}, path = new Path2D()
    const shape = lone ? [[-0.32, 0.28], [0.42, 0], [-0.32, -0.28]] : arrowShape(code)
    addShape(path, side / 2, side / 2, move, side, shape)
    const ink = pen.colours.ink, greedy = code & GREEDY
    if (code & TRIED) paint(small, path, {fill: ink, alpha: greedy ? 1 : 0.5})
    else paint(small, path, {stroke: ink, width: (greedy ? 1.4 : 1) * devicePixelRatio, alpha: greedy ? 1 : 0.3})
    stamps.set(key, image.transferToImageBitmap())
  }
  return stamps.get(key)
}

function drawArrows(pen, codes, moves, cells) {
  const lone = pen.size < FOUR_ARROWS_PX, ratio = devicePixelRatio
  const style = `${pen.size} ${pen.colours.ink} ${ratio}`
  if (stamps.style != style) stamps.clear()
  stamps.style = style
  pen.context.save()
  pen.context.resetTransform()
  for (const cell of cells) {
    for (let action = 0; action < moves.length; action++) {
      const code = codes[cell * moves.length + action]
      if (!code || (lone && !(code & GREEDY))) continue
      const image = stamp(pen, code, moves[action], lone)
      const left = Math.round(pen.x(cell) * ratio - image.width / 2)
      pen.context.drawImage(image, left, Math.round(pen.y(cell) * ratio - image.height / 2))
      if (lone) break
    }
  }
  pen.context.restore()
}

function drawPaths(pen, segments, ages, count, offsets) {
  const {context} = pen, half = Math.min(Math.max(0.75, pen.size * 0.13), 7)
  context.fillStyle = context.strokeStyle = pen.colours.path
  context.lineWidth = 2 * half
  let painting = -1
  for (let index = 0; index < segments.length; index++) {
    if (ages[index] != painting) {
      painting = ages[index]
      context.globalAlpha = painting == 0 ? 0.5 : 0.06 + 0.2 * (1 - painting / count)
    }
    const from = segments[index] >> 2, to = from + offsets[segments[index] & 3]
    const x = pen.x(from), y = pen.y(from), dx = pen.x(to) - x, dy = pen.y(to) - y
    if (dy == 0) context.fillRect(x, y - half, dx, 2 * half)
    else if (dx == 0) context.fillRect(x - half, y, 2 * half, dy)
    else context.stroke(new Path2D(`M${x} ${y}l${dx} ${dy}`))
  }
  context.globalAlpha = 1
}

function circle(pen, cell, radius) {
  const path = new Path2D()
  path.arc(pen.x(cell), pen.y(cell), radius, 0, 2 * Math.PI)
  return path
}

function drawDots(pen, cells) {
  const radius = Math.min(Math.max(1.2, pen.size * 0.13), 7)
  pen.context.fillStyle = pen.colours.path
  for (const cell of cells) {
    if (pen.size >= ONE_ARROW_PX) pen.context.fill(circle(pen, cell, radius))
    else pen.context.fillRect(pen.x(cell) - radius, pen.y(cell) - radius, 2 * radius, 2 * radius)
  }
}

function drawGoal(pen, cell) {
  const points = Array.from({length: 10}, (_, corner) => {
    const radius = corner % 2 ? 0.15 : 0.36, angle = corner * Math.PI / 5
    return [radius * Math.cos(angle), radius * Math.sin(angle)]
  })
  const path = new Path2D()
  addShape(path, pen.x(cell), pen.y(cell), [0, -1], Math.max(pen.size, 14), points)
  paint(pen, path, {stroke: "#16181d", width: 1.6, fill: pen.colours.goal})
}

// The two circles differ in size as well as colour, for those who cannot tell red from green.
function drawStart(pen, cell) {
  const path = circle(pen, cell, Math.max(4, pen.size * 0.2))
  paint(pen, path, {stroke: pen.colours.halo, width: 2, fill: pen.colours.start})
}

function drawEnd(pen, cell, success) {
  const path = circle(pen, cell, Math.max(7, pen.size * 0.41))
  const width = Math.max(2, pen.size * 0.07)
  paint(pen, path, {stroke: pen.colours.end, width, fill: success && pen.colours.end})
}

// The legend is drawn by the same functions, on cells of its own.
const LEGEND = {
  "start": (pen) => drawStart(pen, 0),
  "agent": (pen) => drawEnd(pen, 0, false),
  "success": (pen) => drawEnd(pen, 0, true),
  "goal": (pen) => drawGoal(pen, 0),
  "wall": (pen) => paint(pen, new Path2D("M3 3h14v14H3z"), {fill: pen.colours.wall}),
  "latest path": (pen) => { legendPath(pen, 0); drawDots(pen, [0]) },
  "older paths": (pen) => legendPath(pen, 1),
  "greedy action": (pen) => legendArrow(pen, GREEDY + TRIED + LONGEST),
  "others (longer: higher Q)": (pen) => legendArrow(pen, TRIED + LONGEST),
  "untried": (pen) => legendArrow(pen, GREEDY + 1),
}

function legendPath(pen, age) {
  drawPaths({...pen, x: (cell) => 20 * cell}, [0], [age], 5, [1])
}

function legendArrow(pen, code) {
  drawArrows({...pen, size: 38, x: () => 0}, [code], [[1, 0]], [0])
}
