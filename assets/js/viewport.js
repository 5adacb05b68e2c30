// The part of the grid that is in view. Places are shares of its width and height, from 0 to 1.

const CLOSEST_CELLS = 4

export class Viewport {
  constructor(width, height) {
    this.most = Math.max(Math.max(width, height) / CLOSEST_CELLS, 1)
    // A corridor is magnified only along its length.
    this.limits = [width, height].map((cells) => Math.min(this.most, cells))
    this.reset()
  }

  reset() {
    Object.assign(this, {zoom: 1, from: [0, 0], span: [1, 1]})
  }

  // What is at this place in the view stays there.
  magnify(factor, place) {
    this.zoom = Math.min(Math.max(this.zoom * factor, 1), this.most)
    const span = this.limits.map((limit) => 1 / Math.min(this.zoom, limit))
    this.from = this.from.map((from, axis) => from + place[axis] * (this.span[axis] - span[axis]))
    this.span = span
    this.drag([0, 0])
  }

  drag(by) {
    this.from = this.from.map((from, axis) => Math.min(Math.max(from - by[axis] * this.span[axis], 0), 1 - this.span[axis]))
  }
}
