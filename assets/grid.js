// Lays two canvases over a Bokeh plot: the ground, which seldom changes, and the marks above it.
// It is loaded as one module together with the files that grid_view.py lists.

const EMPTY_SCENE = {width: 15, height: 10, cells: "", wind: [], labels: {}, jumps: [], fences: [], legend: []}
const CLOSEST_CELLS = 6
const COLOURS = ["ink", "halo", "path", "start", "end", "goal", "wall", "lines", "hole", "best", "greedy"]

class Board {
  constructor(plot, plotElement, buttons) {
    this.plot = plot
    ;[this.channel, this.shades] = plot.tags
    this.ground = element("canvas", "ground")
    this.canvas = element("canvas", "marks")
    this.status = element("div", "status", "Starting…")
    this.notes = element("div", "notes")
    this.caption = element("div", "caption")
    this.tooltip = element("div", "tooltip")
    this.hint = element("span", "hint")
    this.legend = element("div", "legend")
    this.board = element("div", "board", plotElement, this.ground, this.canvas)
    this.toolbar = element("div", "toolbar", ...buttons)
    this.waiting = []
    this.picture = {}
    const room = element("div", "room", this.board)
    this.root = element("div", "view", this.toolbar, this.status, this.notes, room, this.caption, this.legend, this.tooltip)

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
    const unsettle = () => { this.settled = false }
    watch(channel, ["dark"], () => { this.colours = null })
    watch(channel, ["shading"], unsettle)
    watch(this.shades, ["palette"], unsettle)
    watch(plot, ["inner_width", "inner_height"], unsettle)
    watch(plot.x_range, ["start", "end"], unsettle)
    watch(plot.y_range, ["start", "end"], unsettle)
    for (const type of ["pointermove", "pointerdown"]) board.addEventListener(type, (event) => this.point(event))
    board.addEventListener("pointerleave", (event) => { if (event.pointerType == "mouse") this.point(null) })
    board.addEventListener("wheel", (event) => this.stopAtCloseUp(event), {capture: true, passive: false})
    board.addEventListener("dblclick", () => this.fit())
  }

  setScene() {
    const old = this.scene, scene = this.scene = JSON.parse(this.channel.scene) ?? EMPTY_SCENE
    scene.kinds = decode(scene.cells, Uint8Array)
    if (old?.width != scene.width || old?.height != scene.height) {
      this.fit()
      this.picture = {}
    }
    this.waiting = []
    this.colours = null
    this.receive()
  }

  fit() {
    const {width, height} = this.scene, right = width - 0.5, bottom = height - 0.5
    this.board.style.setProperty("--columns", width)
    this.board.style.setProperty("--rows", height)
    this.plot.x_range.setv({bounds: [-0.5, right], start: -0.5, end: right})
    this.plot.y_range.setv({bounds: [-0.5, bottom], start: bottom, end: -0.5})
  }

  // Bokeh can limit a zoom only by also stopping it at the first edge that it meets.
  stopAtCloseUp(event) {
    if (event.deltaY >= 0) return
    const {x_range: xs, y_range: ys} = this.plot
    if (Math.max(xs.end - xs.start, ys.start - ys.end) > CLOSEST_CELLS) return
    event.preventDefault()
    event.stopPropagation()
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
    const style = getComputedStyle(this.root)
    this.colours = Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]))
    this.legend.replaceChildren(...legendEntries(this.scene.legend, this.colours), this.hint)
    this.settled = false
  }

  // Where each cell is. It holds until the plot is zoomed or resized.
  measure() {
    const {inner_width: width, inner_height: height, x_range: xs, y_range: ys} = this.plot
    const {min_border_left: left, min_border_top: top} = this.plot, columns = this.scene.width
    const place = `left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px`
    this.canvas.style.cssText = this.ground.style.cssText = place
    const across = width / (xs.end - xs.start), down = height / (ys.start - ys.end)
    const [x0, x1, y0, y1] = [xs.start, xs.end, ys.end, ys.start].map(Math.round)
    const visible = []
    for (let y = Math.max(y0, 0); y <= Math.min(y1, this.scene.height - 1); y++) {
      for (let x = Math.max(x0, 0); x <= Math.min(x1, columns - 1); x++) visible.push(y * columns + x)
    }
    const [fromX, fromY] = [xs.start, ys.end]
    return {
      colours: this.colours,
      size: Math.min(across, down),
      x: (cell) => (cell % columns - fromX) * across,
      y: (cell) => (Math.floor(cell / columns) - fromY) * down,
      width, height, across, down, visible,
    }
  }

  pen(canvas) {
    return {...this.view, context: clearedContext(canvas, this.view.width, this.view.height)}
  }

  paint(picture) {
    if (!this.colours) this.setColours()
    if (!this.settled) {
      this.settled = true
      this.view = this.measure()
      this.shading = JSON.parse(this.channel.shading)
      drawGround(this.pen(this.ground), this.scene, this.shading, this.shades.palette)
    }
    const pen = this.pen(this.canvas)
    if (picture.status) setText(this.status, picture.status)
    if (this.toolbar.dataset.state != picture.state) this.toolbar.dataset.state = picture.state
    setText(this.notes, picture.notes?.join(" ") ?? "")
    setText(this.caption, picture.caption ?? "")
    const cramped = picture.arrowsOn && pen.size < FOUR_ARROWS_PX
    setText(this.hint, cramped ? "Scroll to zoom in for all arrows" : "Scroll zooms, double-click resets")
    this.channel.arrows_fit = pen.size >= ONE_ARROW_PX
    if (picture.state) drawMarks(pen, this.scene, picture)
    this.showTooltip(picture.cell)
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
