// What the painters draw with. A `pen` holds the context, the colours, the size of a cell in pixels,
// x(cell) and y(cell), the cell's centre, and the emphasis, which thickens lines and enlarges type.

export const FOUR_ARROWS_PX = 20
export const ONE_ARROW_PX = 7

export function paint(pen, path, {fill, stroke, width = 1, alpha = 1}) {
  const {context} = pen
  context.globalAlpha = alpha
  if (stroke) {
    context.strokeStyle = stroke
    context.lineWidth = width * pen.emphasis
    context.stroke(path)
  }
  if (fill) {
    context.fillStyle = fill
    context.fill(path)
  }
  context.globalAlpha = 1
}

export function print({context}, text, x, y, {size, fill, alpha = 1, bold = false, align = "center", most, halo}) {
  context.font = `${bold ? "bold " : ""}${size}px sans-serif`
  Object.assign(context, {textAlign: align, textBaseline: "middle", fillStyle: fill, globalAlpha: alpha})
  if (halo) {
    Object.assign(context, {strokeStyle: halo, lineWidth: size / 4, lineJoin: "round", globalAlpha: 0.7})
    context.strokeText(text, x, y, most)
    context.globalAlpha = alpha
  }
  context.fillText(text, x, y, most)
  context.globalAlpha = 1
}

// Adds a polygon whose points are [along, across] the direction (dx, dy).
export function addShape(path, x, y, [dx, dy], scale, points) {
  const unit = scale / Math.hypot(dx, dy)
  for (const [index, [along, across]] of [...points, points[0]].entries()) {
    const px = x + unit * (along * dx - across * dy), py = y + unit * (along * dy + across * dx)
    if (index == 0) path.moveTo(px, py)
    else path.lineTo(px, py)
  }
}

export function circle(pen, cell, radius) {
  const path = new Path2D()
  path.arc(pen.x(cell), pen.y(cell), radius, 0, 2 * Math.PI)
  return path
}

export function box(pen, cell, share = 1) {
  const path = new Path2D(), across = share * pen.across, down = share * pen.down
  path.rect(pen.x(cell) - across / 2, pen.y(cell) - down / 2, across, down)
  return path
}
