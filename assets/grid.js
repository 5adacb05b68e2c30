// Lays a canvas over a Bokeh plot and paints the server's pictures on it.
// It is loaded as one module together with marks.js and shortcuts.js.

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className})
  made.append(...children)
  return made
}

function setText(target, text) {
  if (target.textContent != text) target.textContent = text
}

function decode(text, Type) {
  const raw = atob(text), bytes = new Uint8Array(raw.length)
  for (let index = 0; index < raw.length; index++) bytes[index] = raw.charCodeAt(index)
  return new Type(bytes.buffer)
}

function clearedContext(canvas, width, height) {
  const ratio = devicePixelRatio, pixels = [Math.round(width * ratio), Math.round(height * ratio)]
  if (canvas.width != pixels[0] || canvas.height != pixels[1]) [canvas.width, canvas.height] = pixels
  const context = canvas.getContext("2d")
  context.setTransform(ratio, 0, 0, ratio, 0, 0)
  context.clearRect(0, 0, width, height)
  return context
}

class Board {
  constructor(plot, plotElement, buttons) {
    this.plot = plot
    this.channel = plot.tags[0]
    this.canvas = element("canvas", "marks")
    this.status = element("div", "status", "Starting… An agent's first use compiles it, which takes a few seconds.")
    this.notes = element("div", "notes")
    this.tooltip = element("div", "tooltip")
    this.hint = element("span", "hint")
    this.legend = element("div", "legend")
    this.board = element("div", "board", plotElement, this.canvas)
    this.toolbar = element("div", "toolbar", ...buttons)
    this.waiting = []
    this.picture = {}
    const room = element("div", "room", this.board)
    this.root = element("div", "view", this.toolbar, this.status, this.notes, room, this.legend, this.tooltip)

    this.tooltip.hidden = true
    Object.assign(this.tooltip, {role: "tooltip"})
    Object.assign(this.status, {role: "status", ariaLive: "off"})
    Object.assign(this.canvas, {role: "img", ariaLabel: "The grid, with the agent's paths and action values"})
    this.board.style.setProperty("--beside", `${plot.min_border_left + plot.min_border_right}px`)
    this.board.style.setProperty("--around", `${plot.min_border_top + plot.min_border_bottom}px`)
    this.setScene()
    this.listen()
  }

  listen() {
    const {plot, channel, board} = this
    const watch = (model, names, react) => {
      for (const name of names) model.properties[name].change.connect(() => { react?.(); this.requestPaint() })
    }
    watch(channel, ["picture"], () => this.receive())
    watch(channel, ["scene"], () => this.setScene())
    watch(channel, ["dark"], () => { this.colours = null })
    watch(plot, ["inner_width", "inner_height"])
    watch(plot.x_range, ["start", "end"])
    watch(plot.y_range, ["start", "end"])
    for (const type of ["pointermove", "pointerdown"]) board.addEventListener(type, (event) => this.point(event))
    board.addEventListener("pointerleave", (event) => { if (event.pointerType == "mouse") this.point(null) })
    board.addEventListener("dblclick", () => this.fit())
  }

  setScene() {
    const old = this.scene, {width, height} = this.scene = JSON.parse(this.channel.scene)
    if (old?.width != width || old?.height != height) this.fit()
    this.waiting = []
    this.receive()
  }

  fit() {
    const {width, height} = this.scene, right = width - 0.5, bottom = height - 0.5
    this.board.style.setProperty("--columns", width)
    this.board.style.setProperty("--rows", height)
    const closest = Math.min(4 / Math.min(width, height), 1) // zooming stops at four cells
    this.plot.x_range.setv({bounds: [-0.5, right], min_interval: closest * width, start: -0.5, end: right})
    this.plot.y_range.setv({bounds: [-0.5, bottom], min_interval: closest * height, start: bottom, end: -0.5})
  }

  // Pictures are painted in turn. Skipping to the newest would let Nagle's algorithm bunch them.
  receive() {
    const picture = JSON.parse(this.channel.picture)
    if (picture.state != "Playing" || document.hidden) this.waiting = []
    this.waiting.push(picture)
  }

  // The answer lets the server send another.
  requestPaint() {
    this.request ||= requestAnimationFrame(() => {
      this.request = 0
      if (!this.root.isConnected || !this.plot.properties.inner_width.dirty) return
      const picture = this.picture = this.waiting.shift() ?? this.picture
      this.paint(picture)
      if (picture.sequence) this.channel.painted = picture.sequence
      if (this.waiting.length) this.requestPaint()
    })
  }

  setColours() {
    this.root.classList.toggle("dark", this.channel.dark)
    const style = getComputedStyle(this.root), names = ["ink", "halo", "path", "start", "end", "goal", "wall", "lines"]
    this.colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]))
    const entries = Object.entries(LEGEND).map(([label, draw]) => {
      const canvas = element("canvas", "")
      draw({context: clearedContext(canvas, 20, 20), colours: this.colours, size: 21, x: () => 10, y: () => 10})
      return element("span", "", canvas, label)
    })
    this.legend.replaceChildren(...entries, this.hint)
  }

  makePen() {
    const {inner_width: width, inner_height: height, x_range: xs, y_range: ys} = this.plot
    const {min_border_left: left, min_border_top: top} = this.plot, columns = this.scene.width
    const place = `left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px`
    if (place != this.place) this.canvas.style.cssText = this.place = place
    const across = width / (xs.end - xs.start), down = height / (ys.start - ys.end)
    const [x0, x1, y0, y1] = [xs.start, xs.end, ys.end, ys.start].map(Math.round)
    const visible = []
    for (let y = Math.max(y0, 0); y <= Math.min(y1, this.scene.height - 1); y++) {
      for (let x = Math.max(x0, 0); x <= Math.min(x1, columns - 1); x++) visible.push(y * columns + x)
    }
    const [fromX, fromY] = [xs.start, ys.end]
    return {
      context: clearedContext(this.canvas, width, height),
      colours: this.colours,
      size: Math.min(across, down),
      x: (cell) => (cell % columns - fromX) * across,
      y: (cell) => (Math.floor(cell / columns) - fromY) * down,
      width, height, across, down, visible,
    }
  }

  paint(picture) {
    if (!this.colours) this.setColours()
    const pen = this.makePen(), {scene} = this
    if (picture.status) setText(this.status, picture.status)
    if (this.toolbar.dataset.state != picture.state) this.toolbar.dataset.state = picture.state
    setText(this.notes, picture.notes?.join(" ") ?? "")
    const cramped = picture.arrowsOn && pen.size < FOUR_ARROWS_PX
    setText(this.hint, cramped ? "Scroll to zoom in for all arrows" : "Scroll zooms, double-click resets")
    this.channel.arrows_fit = pen.size >= ONE_ARROW_PX

    if (pen.size >= FOUR_ARROWS_PX) this.drawLines(pen)
    if (picture.segments != null) {
      const offsets = scene.segmentMoves.map(([dx, dy]) => dy * scene.width + dx)
      const ages = decode(picture.ages, Uint8Array)
      drawPaths(pen, decode(picture.segments, Uint32Array), ages, picture.pathsShown, offsets)
      drawDots(pen, decode(picture.dots, Uint32Array))
    }
    if (picture.arrows && pen.size >= ONE_ARROW_PX) {
      drawArrows(pen, decode(picture.arrows, Uint8Array), scene.moves, pen.visible)
    }
    if (picture.end != null) drawEnd(pen, picture.end, picture.success)
    for (const goal of scene.goals) drawGoal(pen, goal)
    if (picture.start != null) drawStart(pen, picture.start)
    this.showTooltip(picture.cell)
  }

  drawLines(pen) {
    const {context, visible} = pen
    context.fillStyle = pen.colours.lines
    for (let x = pen.x(visible[0]) + pen.across / 2; x < pen.width - 1; x += pen.across) {
      context.fillRect(Math.round(x), 0, 1, pen.height)
    }
    for (let y = pen.y(visible[0]) + pen.down / 2; y < pen.height - 1; y += pen.down) {
      context.fillRect(0, Math.round(y), pen.width, 1)
    }
  }

  point(event) {
    let cell = -1
    if (event) {
      const box = this.canvas.getBoundingClientRect(), {x_range: xs, y_range: ys} = this.plot
      const across = (event.clientX - box.left) / box.width, down = (event.clientY - box.top) / box.height
      if (across >= 0 && across < 1 && down >= 0 && down < 1) {
        const row = Math.round(ys.end + down * (ys.start - ys.end))
        cell = row * this.scene.width + Math.round(xs.start + across * (xs.end - xs.start))
      }
      const shift = (position, room) => (position > room - 240 ? "calc(-100% - 14px)" : "14px")
      const translate = `${shift(event.clientX, innerWidth)} ${shift(event.clientY, innerHeight)}`
      Object.assign(this.tooltip.style, {left: `${event.clientX}px`, top: `${event.clientY}px`, translate})
    }
    this.channel.hovered = cell
    if (cell < 0) this.tooltip.hidden = true
  }

  showTooltip(cell) {
    this.tooltip.hidden = !cell || this.channel.hovered < 0
    if (this.tooltip.hidden) return
    const rows = cell.rows.map((row) => element("tr", "", ...row.map((text) => element("td", "", text))))
    this.tooltip.replaceChildren(...cell.lines.map((line) => element("div", "", line)), element("table", "", ...rows))
  }
}

export function render({model}) {
  const board = new Board(model.plot, model.get_child("plot"), model.get_child("buttons"))
  model.on("after_layout", () => board.requestPaint())
  model.on("remove", forwardKeys(board.channel))
  return board.root
}
